#include "core/quantity.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <cstdlib>
#include <optional>
#include <string>

#include "core/error.h"
#include "core/limits.h"
#include "core/names.h"

namespace podsim {
namespace {

constexpr std::string_view digits = "0123456789";
constexpr long double count_limit = 0x1p63L;

/// A value split into its number and its unit.
struct Quantity {
  long double number;       // holds every 64-bit count exactly
  std::string_view figure;  // the number as it was written
  std::string_view unit;
};

/// Returns the length of the number that starts `text`, such as "12", "1.5" or "1e-3".
std::size_t figure_length(std::string_view text) {
  const auto skip_digits = [&](std::size_t from) {
    return std::min(text.find_first_not_of(digits, from), text.size());
  };
  std::size_t end = skip_digits(0);
  if (end < text.size() && text[end] == '.' && skip_digits(end + 1) > 1) end = skip_digits(end + 1);
  if (end > 0 && end + 1 < text.size() && (text[end] == 'e' || text[end] == 'E')) {
    const std::size_t exponent = end + (text[end + 1] == '+' || text[end + 1] == '-' ? 2 : 1);
    if (skip_digits(exponent) > exponent) end = skip_digits(exponent);
  }
  return end;
}

Quantity read_quantity(std::string_view whole, std::string_view expected) {
  const std::string_view text = trim(whole);
  if (text.starts_with('-')) throw InputError("{} is negative; expected {}", quote(text), expected);
  const std::string_view figure = text.substr(0, figure_length(text));
  const long double number = std::strtold(std::string(figure).c_str(), nullptr);
  if (figure.empty() || number > 1e300L) throw InputError("{} is not {}", quote(text), expected);

  std::string_view unit = trim(text.substr(figure.size()));
  for (const std::string_view no_break_space : {"\u00a0", "\u202f"}) {
    if (unit.starts_with(no_break_space)) unit.remove_prefix(no_break_space.size());
  }
  return {number, figure, unit};
}

/// A unit of data taken apart: "GiB" is the prefix "Gi" and the letter 'B'.
struct DataUnit {
  std::string prefix;  // in its proper case
  int power = 0;       // of 1000, or of 1024 if binary
  bool binary = false;
  char letter = 0;             // 'B', 'b' or none
  bool careless_case = false;  // as in "gb", which may mean bits or bytes

  long double bytes() const { return std::pow(binary ? 1024.0L : 1000.0L, power) / (letter == 'b' ? 8 : 1); }
};

std::optional<DataUnit> read_data_unit(std::string_view text) {
  DataUnit unit;
  if (text.ends_with('B') || text.ends_with('b')) {
    unit.letter = text.back();
    text.remove_suffix(1);
  }
  if (text.empty()) return unit;
  const std::string lower = lower_case(text);
  const std::size_t position = std::string_view("kmgtp").find(lower[0]);
  unit.binary = lower.substr(1) == "i";
  if (position == std::string_view::npos || (lower.size() > 1 && !unit.binary)) return std::nullopt;
  unit.power = static_cast<int>(position) + 1;
  unit.prefix = fmt::format("{}{}", "KMGTP"[position], unit.binary ? "i" : "");
  // A unit in lower case throughout, such as "gb", does not tell bits from bytes.
  unit.careless_case = unit.letter == 'b' && std::islower(static_cast<unsigned char>(text[0])) != 0;
  return unit;
}

[[noreturn]] void refuse_as_ambiguous(std::string_view text, const Quantity& quantity, const DataUnit& unit,
                                      std::string_view per) {
  throw InputError("{0} is ambiguous; write {1}{2}b{3} for bits or {1}{2}B{3} for bytes", quote(text), quantity.figure,
                   unit.prefix, per);
}

}  // namespace

double parse_number(std::string_view text) {
  constexpr std::string_view expected = "a plain number, such as 4 or 0.85";
  const Quantity quantity = read_quantity(text, expected);
  if (!quantity.unit.empty()) throw InputError("{} is not {}", quote(text), expected);
  return std::strtod(std::string(quantity.figure).c_str(), nullptr);
}

std::uint64_t parse_count(std::string_view text) {
  constexpr std::string_view expected = "a whole number, such as 72";
  const Quantity quantity = read_quantity(text, expected);
  if (!quantity.unit.empty() || quantity.number != std::floor(quantity.number)) {
    throw InputError("{} is not {}", quote(text), expected);
  }
  if (quantity.number >= count_limit) throw InputError("{} is too large; the limit is 2^63 - 1", quote(text));
  return static_cast<std::uint64_t>(quantity.number);
}

Bytes parse_bytes(std::string_view text) {
  constexpr std::string_view expected = "a size, such as 4096, 8M, 100MB or 1GiB";
  const Quantity quantity = read_quantity(text, expected);
  auto unit = read_data_unit(quantity.unit);
  if (!unit) throw InputError("{} is not {}", quote(text), expected);
  if (unit->careless_case || quantity.unit == "b") refuse_as_ambiguous(text, quantity, *unit, "");
  if (unit->letter == 0) unit->binary = true;

  const long double bytes = quantity.number * unit->bytes();
  if (bytes > limits::buffer_bytes) throw InputError("{} is past the limit of 1 PiB", quote(text));
  if (bytes != std::floor(bytes) && (unit->power == 0 || bytes < 1)) {
    throw InputError("{} is not a whole number of bytes; expected {}", quote(text), expected);
  }
  return {static_cast<std::uint64_t>(std::round(bytes))};
}

Bandwidth parse_bandwidth(std::string_view text) {
  constexpr std::string_view expected = "a rate, such as 400Gb/s or 50GB/s";
  const Quantity quantity = read_quantity(text, expected);
  if (quantity.unit.empty()) throw InputError("{} has no unit; expected {}", quote(text), expected);

  const bool per_second = quantity.unit.ends_with("/s") || quantity.unit.ends_with("ps");
  const auto unit = read_data_unit(quantity.unit.substr(0, quantity.unit.size() - (per_second ? 2 : 0)));
  if (!unit) throw InputError("{} is not {}", quote(text), expected);
  if (!per_second || unit->letter == 0 || unit->careless_case) refuse_as_ambiguous(text, quantity, *unit, "/s");
  return {static_cast<double>(std::min(quantity.number * unit->bytes(), 1e300L))};
}

Time parse_time(std::string_view text) {
  constexpr std::string_view expected = "a time, such as 500ns, 1.5us, 10ms or 2s";
  // Both the micro sign and the Greek letter mu are typed for microseconds.
  static constexpr std::array<std::pair<std::string_view, long double>, 7> units{
      {{"ps", 1}, {"ns", 1e3L}, {"us", 1e6L}, {"\u00b5s", 1e6L}, {"\u03bcs", 1e6L}, {"ms", 1e9L}, {"s", 1e12L}}};
  const Quantity quantity = read_quantity(text, expected);
  if (quantity.unit.empty()) {
    if (quantity.number == 0) return {};
    throw InputError("{} has no unit; expected {}", quote(text), expected);
  }
  for (const auto& unit : units) {
    if (unit.first != lower_case(quantity.unit)) continue;
    const long double picoseconds = quantity.number * unit.second;
    if (picoseconds > limits::simulated_seconds * 1e12L) {
      throw InputError("{} is past the limit of 100 days", quote(text));
    }
    return {std::llround(picoseconds)};
  }
  throw InputError("{} is not {}", quote(text), expected);
}

double parse_duration(std::string_view text) {
  constexpr std::string_view expected = "a duration, such as 90s, 10min, 50000h or 30d";
  static constexpr std::array<std::pair<std::string_view, double>, 5> units{
      {{"ms", 1e-3}, {"s", 1}, {"min", 60}, {"h", 3600}, {"d", 86'400}}};
  const Quantity quantity = read_quantity(text, expected);
  if (quantity.unit.empty()) {
    if (quantity.number == 0) return 0;
    throw InputError("{} has no unit; expected {}", quote(text), expected);
  }
  for (const auto& unit : units) {
    if (unit.first == lower_case(quantity.unit))
      return static_cast<double>(std::min(quantity.number * unit.second, 1e300L));
  }
  throw InputError("{} is not {}", quote(text), expected);
}

bool parse_flag(std::string_view text) {
  const auto index = find_name(trim(text), {"false", "true"});
  if (!index) throw InputError("{} is neither true nor false", quote(text));
  return *index == 1;
}

}  // namespace podsim
