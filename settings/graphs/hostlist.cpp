#include "settings/graphs/hostlist.h"

#include <algorithm>
#include <charconv>
#include <span>

#include "core/error.h"
#include "core/names.h"
#include "core/units.h"

namespace podsim {
namespace {

constexpr std::size_t longest_host_name = 128;

struct HostRange {
  std::uint64_t first = 0;
  std::uint64_t last = 0;
  std::size_t width = 0;  // the fewest digits
};

/// A piece of a name: some text, and then the ranges of one pair of brackets, if there are any.
struct HostPiece {
  std::string_view text;
  std::vector<HostRange> ranges;
};

using HostPattern = std::vector<HostPiece>;

HostRange read_host_range(std::string_view text) {
  constexpr std::size_t most_digits = 18;
  const auto ends = split(text, "-");
  const auto number = [&](std::string_view digits) {
    if (ends.size() > 2 || digits.empty() || digits.size() > most_digits ||
        digits.find_first_not_of("0123456789") != std::string_view::npos) {
      throw InputError("{} is not a number or a range; write gpu[001-016,020], with up to {} digits", quote(text),
                       most_digits);
    }
    std::uint64_t value = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), value);
    return value;
  };
  const HostRange range{number(ends.front()), number(ends.back()), ends.front().size()};
  if (range.first > range.last) throw InputError("the range {} runs backwards; put the lower end first", quote(text));
  return range;
}

bool may_be_in_host_name(char letter) {
  return letter > ' ' && letter < '\x7f' && std::string_view("]=\"'\\;$").find(letter) == std::string_view::npos;
}

/// Reads the name at the start of `rest`, and moves past it and its comma.
HostPattern read_host_pattern(std::string_view& rest) {
  const std::string_view whole = rest;
  HostPattern pattern;
  while (!rest.empty() && rest.front() != ',') {
    HostPiece& piece = pattern.emplace_back(HostPiece{rest.substr(0, rest.find_first_of("[,"))});
    if (const auto bad = std::ranges::find_if_not(piece.text, may_be_in_host_name); bad != piece.text.end()) {
      throw InputError("{} is not a host list, since it has {}; write names and ranges, such as gpu[001-016],gpu020",
                       quote(whole),
                       static_cast<unsigned char>(*bad) > 127 ? "a letter outside ASCII" : quote(std::string(1, *bad)));
    }
    rest.remove_prefix(piece.text.size());
    if (!rest.starts_with('[')) break;
    const std::size_t close = rest.find(']');
    if (close == std::string_view::npos) throw InputError("{} has a [ without its ]", quote(whole));
    for (const std::string_view range : split(rest.substr(1, close - 1), ","))
      piece.ranges.push_back(read_host_range(range));
    rest.remove_prefix(close + 1);
  }
  if (!rest.empty()) rest.remove_prefix(1);
  return pattern;
}

/// Returns the number of names, as a real number since it may be past any integer.
double count_names(const HostPattern& pattern) {
  double names = 1;
  std::size_t longest = 0;
  for (const HostPiece& piece : pattern) {
    double numbers = 0;
    std::size_t digits = 0;
    for (const HostRange& range : piece.ranges) {
      numbers += static_cast<double>(range.last - range.first + 1);
      digits = std::max({digits, range.width, std::to_string(range.last).size()});
    }
    names *= std::max(1.0, numbers);
    longest += piece.text.size() + digits;
  }
  if (longest > longest_host_name) {
    throw InputError("the name that starts with {} is past the limit of {} characters", quote(pattern.front().text),
                     longest_host_name);
  }
  return names;
}

void add_host_names(std::span<const HostPiece> pieces, std::string start, std::vector<std::string>& names) {
  if (!pieces.empty()) start += pieces.front().text;
  if (pieces.empty() || pieces.front().ranges.empty()) {
    names.push_back(std::move(start));
    return;
  }
  for (const HostRange& range : pieces.front().ranges) {
    for (std::uint64_t number = range.first; number <= range.last; ++number)
      add_host_names(pieces.subspan(1), fmt::format("{}{:0{}}", start, number, range.width), names);
  }
}

}  // namespace

std::vector<std::string> expand_hostlist(std::string_view list) {
  std::vector<HostPattern> patterns;
  double count = 0;
  for (std::string_view rest = trim(list); !rest.empty(); rest = trim(rest)) {
    HostPattern pattern = read_host_pattern(rest);
    if (pattern.empty()) continue;
    count += count_names(pattern);
    if (count > static_cast<double>(most_host_names))
      throw InputError("{} is past the limit of {} names", quote(list), format_count(most_host_names));
    patterns.push_back(std::move(pattern));
  }
  if (patterns.empty()) throw InputError("the host list is empty; write names, such as gpu[001-016]");
  std::vector<std::string> names;
  names.reserve(static_cast<std::size_t>(count));
  for (const HostPattern& pattern : patterns) add_host_names(pattern, "", names);
  return names;
}

}  // namespace podsim
