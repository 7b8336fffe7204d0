// Parses numbers with units. GB is 1e9 bytes, GiB is 2^30 bytes and Gb is 1e9 bits. Text that could mean two things is
// refused, with both readings. Each function throws an InputError that names the value and what is allowed; the caller
// adds the file or flag.
#pragma once

#include <cstdint>
#include <string_view>

#include "core/units.h"

namespace podsim {

/// Parses a finite decimal number that is not negative.
double parse_number(std::string_view text);

/// Parses a whole decimal number below 2^63, such as "72" or "1e10".
std::uint64_t parse_count(std::string_view text);

/// Parses a size. "4096" and "4096B" are bytes, "100MB" is decimal, and "1GiB" and "8M" (as in nccl-tests) are binary.
Bytes parse_bytes(std::string_view text);

/// Parses a rate, such as "400Gb/s", "400Gbps" or "50 GB/s".
Bandwidth parse_bandwidth(std::string_view text);

/// Parses a time, such as "1.5us", "1.5µs" or "10 ms". Only zero may go without a unit.
Time parse_time(std::string_view text);

/// Returns the seconds of a long time, such as "90s", "10min", "50000h" or "30d". The limit of `Time` does not apply.
double parse_duration(std::string_view text);

/// Parses "true" or "false".
bool parse_flag(std::string_view text);

}  // namespace podsim
