#include "core/files/size_unit.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <string>

#include "core/names.h"
#include "core/quantity.h"

namespace podsim {
namespace {

/// Returns the bytes in the unit that a word names, such as "MB", "MBytes", "mebibyte" or "sizeMB", or else 0.
double unit_named(std::string_view word) {
  if (lower_case(word).starts_with("size")) word.remove_prefix(4);
  std::string prefix = lower_case(word);
  if (prefix.ends_with("bytes") || prefix.ends_with("bits")) prefix.pop_back();
  if (prefix == "byte") return 1;
  const bool is_bits = prefix.ends_with("bit");
  const std::size_t unit_letters = is_bits ? 3 : prefix.ends_with("byte") ? 4 : prefix.ends_with('b') ? 1 : 0;
  if (unit_letters == 0) return 0;
  prefix.resize(prefix.size() - unit_letters);
  // By power: the decimal prefix in short and in full, and then the binary one.
  const auto index = find_name(prefix, {"k", "kilo", "ki", "kibi", "m", "mega", "mi", "mebi", "g", "giga", "gi", "gibi",
                                        "t", "tera", "ti", "tebi"});
  if (!index || prefix.empty()) return 0;
  if (unit_letters == 1) return prefix.size() > 2 ? 0 : parse_bytes("1" + std::string(word)).real();
  const std::size_t power = *index / 4 + 1;
  return std::pow(*index % 4 < 2 ? 1000 : 1024, power) / (is_bits ? 8 : 1);
}

}  // namespace

double size_unit_in(std::string_view label) {
  std::string spaced(label);
  std::ranges::replace_if(spaced, [](unsigned char letter) { return std::isalnum(letter) == 0; }, ' ');
  bool follows_number = false;
  for (const std::string_view word : split(spaced, " ")) {
    if (word.empty()) continue;
    const bool is_bracketed = label.find('(' + std::string(word)) != std::string_view::npos;
    if (const double unit = follows_number && !is_bracketed ? 0 : unit_named(word); unit > 0) return unit;
    follows_number = word.find_first_not_of("0123456789") == std::string_view::npos;
  }
  return 0;
}

}  // namespace podsim
