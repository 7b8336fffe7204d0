#pragma once

#include <cstdint>
#include <string_view>

namespace podsim {

/// CRC-64/XZ. Files store it, so it must never change.
std::uint64_t checksum(std::string_view bytes);

}  // namespace podsim
