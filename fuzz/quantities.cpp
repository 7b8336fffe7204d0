// Fuzzes the parsers of numbers, flags, sizes, rates and times.
#include <cmath>

#include "core/quantity.h"
#include "fuzz/target.h"

void podsim::fuzz(std::string_view input) {
  unless_refused([&] { return parse_count(input); });
  unless_refused([&] { return parse_flag(input); });
  if (const auto number = unless_refused([&] { return parse_number(input); }))
    ensure(std::isfinite(*number) && *number >= 0, "a number is out of range");
  if (const auto size = unless_refused([&] { return parse_bytes(input); }))
    ensure(parse_bytes(std::to_string(size->count)) == *size, "a size does not read back");
  if (const auto rate = unless_refused([&] { return parse_bandwidth(input); }))
    ensure(std::isfinite(rate->bytes_per_second) && rate->bytes_per_second >= 0, "a rate is out of range");
  if (const auto time = unless_refused([&] { return parse_time(input); }))
    ensure(time->picoseconds >= 0, "a time is negative");
}
