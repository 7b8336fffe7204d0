#include "core/units.h"

#include <array>
#include <cmath>
#include <string_view>
#include <utility>

#include <fmt/format.h>

namespace podsim {
namespace {

/// Divides `count` by `base` as often as it goes evenly, up to five times. Returns the quotient and the number of
/// divisions.
std::pair<std::uint64_t, std::size_t> divide_out(std::uint64_t count, std::uint64_t base) {
  std::size_t power = 0;
  for (; count != 0 && count % base == 0 && power < 5; ++power) count /= base;
  return {count, power};
}

}  // namespace

Time Time::from_seconds(double seconds) {
  const double count = seconds * 1e12;
  return count < 0x1p63 ? Time{std::llround(count)} : longest();
}

std::string format_bytes(Bytes bytes) {
  static constexpr std::array binary_units{"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
  static constexpr std::array decimal_units{"B", "kB", "MB", "GB", "TB", "PB"};
  const auto binary = divide_out(bytes.count, 1024);
  const auto decimal = divide_out(bytes.count, 1000);
  return binary.first <= decimal.first ? fmt::format("{} {}", binary.first, binary_units.at(binary.second))
                                       : fmt::format("{} {}", decimal.first, decimal_units.at(decimal.second));
}

std::string format_seconds(double seconds) {
  if (seconds == 0) return "0 s";
  static constexpr std::array units{"s", "ms", "us", "ns", "ps"};
  std::size_t unit = 0;
  for (; seconds < 0.99995 && unit + 1 < units.size(); ++unit) seconds *= 1000;
  int decimals = 3;
  for (const double threshold : {9.9995, 99.995, 999.95}) decimals -= seconds >= threshold ? 1 : 0;
  return fmt::format("{:.{}f} {}", seconds, decimals, units.at(unit));
}

std::string format_count(std::uint64_t count) {
  std::string text = std::to_string(count);
  for (std::size_t end = text.size(); end > 3; end -= 3) text.insert(end - 3, 1, ',');
  return text;
}

}  // namespace podsim
