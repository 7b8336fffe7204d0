#include "workloads/placement_file.h"

#include <algorithm>
#include <map>

#include "core/error.h"
#include "core/files/text_file.h"
#include "core/names.h"
#include "core/quantity.h"
#include "workloads/placement.h"

namespace podsim {
namespace {

std::vector<std::string> words_of(std::string_view line) {
  std::string spaced(line.substr(0, line.find('#')));
  std::ranges::replace_if(
      spaced, [](char letter) { return std::string_view(",;\t\"").find(letter) != std::string_view::npos; }, ' ');
  std::vector<std::string> words;
  for (const std::string_view word : split(spaced, " ")) {
    if (!word.empty()) words.emplace_back(word);
  }
  return words;
}

bool is_word(const std::string& text) { return text.find_first_of("0123456789") == std::string::npos; }

/// A title or a header.
bool is_heading(const std::vector<std::string>& words) {
  return words.size() > 2 ? is_word(words[0]) : std::ranges::all_of(words, is_word);
}

std::string read_chips(const std::filesystem::path& path) {
  const std::string text = read_table_file(path);
  const std::string name = printable(path.string());
  std::map<std::uint64_t, std::uint64_t> chips;  // by rank
  bool chip_first = false;
  std::size_t number = 0;
  for (const std::string_view line : split(text, "\n")) {
    ++number;
    std::vector<std::string> words = words_of(line);
    if (words.empty()) continue;
    if (chips.empty() && is_heading(words)) {
      chip_first = words.size() == 2 && lower_case(words[1]).find("rank") != std::string::npos;
      continue;
    }
    at_place(fmt::format("{}:{}", name, number), [&] {
      if (words.size() > 2) {
        throw InputError("{} has {} values; write one chip, or a rank and its chip, on each line", quote(line),
                         words.size());
      }
      if (chip_first) std::ranges::reverse(words);
      const std::uint64_t rank = words.size() == 2 ? parse_count(words[0]) : chips.size();
      if (lower_case(words.back()).starts_with("chip")) words.back().erase(0, 4);
      if (!chips.emplace(rank, parse_count(words.back())).second) throw InputError("rank {} is listed twice", rank);
    });
  }
  if (chips.empty() || chips.rbegin()->first + 1 != chips.size()) {
    throw InputError("{}: must list every rank from 0 on", name);
  }
  std::string listed(listed_placement);
  for (const auto& entry : chips) listed += fmt::format(" {}", entry.second);
  return listed;
}

}  // namespace

void resolve_placement(Setting& placement, const std::filesystem::path& folder) {
  const Names words{"packed", "random"};
  std::vector<std::string> resolved;
  for (const std::string& list : placement.values) {
    for (const std::string_view value : is_present(folder / list) ? Names{list} : split(list, ",")) {
      const bool is_file = value.find_first_of("./") != std::string_view::npos ||
                           (!find_name(value, words) && is_present(folder / value));
      resolved.push_back(at_place(placement.origin, [&] {
        if (value.starts_with(listed_placement)) return std::string(value);
        return is_file ? read_chips(folder / value)
                       : std::string(words[require_name(value, words, "placement or file")]);
      }));
    }
  }
  placement.values = std::move(resolved);
}

}  // namespace podsim
