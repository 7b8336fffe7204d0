// Times, sizes and rates as distinct types, and their formatting for messages and tables.
#pragma once

#include <compare>
#include <cstdint>
#include <limits>
#include <string>

namespace podsim {

/// A simulated instant or duration. Whole picoseconds keep sums exact, in any order. Arithmetic that would
/// overflow gives `longest()`, which is past the limit on simulated time, so that the run is refused.
struct Time {
  std::int64_t picoseconds = 0;

  static constexpr Time longest() { return {std::numeric_limits<std::int64_t>::max()}; }

  /// Rounds to the nearest picosecond.
  static Time from_seconds(double seconds);

  constexpr double seconds() const { return static_cast<double>(picoseconds) / 1e12; }
  constexpr Time operator+(Time other) const {
    Time sum;
    return __builtin_add_overflow(picoseconds, other.picoseconds, &sum.picoseconds) ? longest() : sum;
  }
  constexpr Time operator*(std::int64_t times) const {
    Time product;
    return __builtin_mul_overflow(picoseconds, times, &product.picoseconds) ? longest() : product;
  }
  auto operator<=>(const Time&) const = default;
};

/// An amount of data.
struct Bytes {
  std::uint64_t count = 0;

  constexpr double real() const { return static_cast<double>(count); }
  auto operator<=>(const Bytes&) const = default;
};

/// A data rate.
struct Bandwidth {
  double bytes_per_second = 0;

  constexpr double gigabytes_per_second() const { return bytes_per_second / 1e9; }
  constexpr double seconds_for(Bytes bytes) const { return bytes.real() / bytes_per_second; }
  constexpr Bandwidth operator*(double factor) const { return {bytes_per_second * factor}; }
  auto operator<=>(const Bandwidth&) const = default;
};

/// Formats a size exactly, in the largest binary or decimal unit that divides it: "1 GiB", "100 MB", "1000003 B".
std::string format_bytes(Bytes bytes);

/// Formats a time with four significant digits: "3.514 ms".
std::string format_seconds(double seconds);

/// Formats a count with thousands separators: "9,216".
std::string format_count(std::uint64_t count);

}  // namespace podsim
