// Reads numbers with units. GB is 1e9 bytes, GiB 2^30 and Gb bits; whatever could mean two things is refused with
// both readings. Errors name the value and what is allowed; the caller adds the place.
#pragma once

#include <cstdint>
#include <string_view>

#include "core/units.h"

namespace podsim {

/// A finite decimal number, not negative.
double parse_number(std::string_view text);

/// A whole number below 2^63, in decimal: "72", "1e10".
std::uint64_t parse_count(std::string_view text);

/// "4096" and "4096B" are bytes, "8M" is binary as in nccl-tests, "100MB" decimal, "1GiB" binary.
Bytes parse_bytes(std::string_view text);

/// "400Gb/s", "400Gbps", "50 GB/s".
Bandwidth parse_bandwidth(std::string_view text);

/// "1.5us", "1.5µs", "10 ms". Only zero may go without a unit.
Time parse_time(std::string_view text);

bool parse_flag(std::string_view text);

}  // namespace podsim
