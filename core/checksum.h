// The checksum that detects damaged journal records and changed input files.
#pragma once

#include <cstdint>
#include <string_view>

namespace podsim {

/// Returns the CRC-64/XZ of `bytes`. Files store the value, so the algorithm must never change.
std::uint64_t checksum(std::string_view bytes);

}  // namespace podsim
