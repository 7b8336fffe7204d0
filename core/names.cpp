#include "core/names.h"

#include <algorithm>
#include <cctype>
#include <numeric>

#include <boost/locale/utf.hpp>

#include "core/error.h"

namespace podsim {
namespace {

/// Returns the form in which names are compared: lower case, without '-' and '_'.
std::string fold_name(std::string_view name) {
  std::string folded = lower_case(name);
  std::erase_if(folded, [](char letter) { return letter == '-' || letter == '_'; });
  return folded;
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t column = 1; column < row.size(); ++column) {
      const std::size_t replaced = diagonal + (letter == to[column - 1] ? 0 : 1);
      diagonal = std::exchange(row[column], std::min({replaced, row[column] + 1, row[column - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return lower;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  const std::size_t first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::vector<std::string_view> split(std::string_view text, std::string_view separator) {
  std::vector<std::string_view> parts;
  for (std::size_t end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    parts.push_back(trim(text.substr(0, end)));
    text.remove_prefix(end + separator.size());
  }
  parts.push_back(trim(text));
  return parts;
}

std::string printable(std::string_view text) {
  std::string shown;
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    shown += code < 0x20 || code == 0x7f ? fmt::format("\\x{:02x}", code) : std::string(1, letter);
  }
  return shown;
}

bool is_plain_text(std::string_view text) {
  namespace utf = boost::locale::utf;
  for (const auto* next = text.begin(); next != text.end();) {
    const utf::code_point code = utf::utf_traits<char>::decode(next, text.end());
    if (code == utf::illegal || code == utf::incomplete || code < 0x20 || code == 0x7f) return false;
  }
  return true;
}

std::string quote(std::string_view text) {
  std::size_t end = std::min<std::size_t>(text.size(), 200);
  const auto inside_character = [&] { return (static_cast<unsigned char>(text[end]) & 0xc0U) == 0x80; };
  while (end > 0 && end < text.size() && inside_character()) --end;
  return fmt::format("'{}{}'", printable(text.substr(0, end)), end < text.size() ? "..." : "");
}

std::string list_choices(const std::vector<std::string>& choices) {
  std::string text;
  for (std::size_t index = 0; index < choices.size(); ++index) {
    if (index > 0) text += index + 1 == choices.size() ? " or " : ", ";
    text += choices[index];
  }
  return text;
}

std::optional<std::size_t> find_name(std::string_view name, const Names& known) {
  const std::string wanted = fold_name(name);
  for (std::size_t index = 0; index < known.size(); ++index) {
    if (fold_name(known[index]) == wanted) return index;
  }
  return std::nullopt;
}

std::optional<std::string_view> nearest_name(std::string_view name, const Names& known) {
  const std::string wanted = fold_name(name.substr(0, 200));
  std::optional<std::string_view> nearest;
  std::size_t best = std::max<std::size_t>(2, wanted.size() / 3) + 1;
  for (const std::string_view candidate : known) {
    const std::string folded = fold_name(candidate);
    // A part of a name ("nvl72", "oversubscription") counts as two edits.
    const bool is_part = wanted.size() >= 3 && folded.find(wanted) != std::string::npos;
    const std::size_t distance = std::min(edit_distance(wanted, folded), is_part ? 2 : best);
    if (distance < best) {
      best = distance;
      nearest = candidate;
    }
  }
  return nearest;
}

std::size_t require_name(std::string_view name, const Names& known, std::string_view what) {
  if (const auto index = find_name(name, known)) return *index;
  const auto nearest = nearest_name(name, known);
  throw InputError("unknown {} {}{} Choose from {}", what, quote(name),
                   nearest ? fmt::format("; did you mean '{}'?", *nearest) : ".",
                   list_choices({known.begin(), known.end()}));
}

}  // namespace podsim
