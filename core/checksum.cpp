#include "core/checksum.h"

#include <boost/crc.hpp>

namespace podsim {

std::uint64_t checksum(std::string_view bytes) {
  boost::crc_optimal<64, 0x42f0e1eba9ea3693, ~0ULL, ~0ULL, true, true> crc;
  crc.process_bytes(bytes.data(), bytes.size());
  return crc.checksum();
}

}  // namespace podsim
