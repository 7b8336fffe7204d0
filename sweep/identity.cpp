#include "sweep/identity.h"

#include <algorithm>
#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/checksum.h"
#include "core/quantity.h"
#include "settings/entries.h"
#include "settings/input_file.h"
#include "settings/point.h"
#include "workloads/registry.h"

namespace podsim {
namespace {

/// Returns a value in a standard spelling. A system's quantities stay as they were written, since they show so in the
/// rows.
std::string spelled_alike(const Key& key, std::string_view value) {
  if (key.type == ValueType::count) return std::to_string(parse_count(value));
  if (key.scope != Scope::system && key.type == ValueType::size) return format_bytes(parse_bytes(value));
  return printable(value);
}

std::string describe_values(const Key& key, const Point& point) {
  if (const auto contents = point.contents<SettingContents>(key.name)) {
    if (std::string identity = contents->identity(); !identity.empty()) return identity;
  }
  std::vector<std::string> values;
  for (const std::string& value : point.list(key.name)) values.push_back(spelled_alike(key, value));
  const std::string text = fmt::to_string(fmt::join(values, ","));
  constexpr std::size_t longest = 100;
  return text.size() <= longest ? text
                                : with_checksum(values.size() == 1 ? "a long value" : "a long list", checksum(text));
}

bool decides_rows(const Key& key) {
  if (key.scope == Scope::command) return key.name == "slice";
  return !is_note(key.name);
}

/// With `defaults_count`, setting a key to its default is a difference.
void add_lines(const Settings& settings, const std::string& prefix, bool defaults_count, std::string& lines) {
  const Point point(settings);
  for (const auto& entry : settings) {
    const Key& key = all_keys().at(entry.first);
    if (!decides_rows(key)) continue;
    const std::string values = describe_values(key, point);
    // Where podsim would choose a value, giving the default is not the same as leaving the key out.
    const bool may_be_left_out = !defaults_count && !key.fallback.empty() && !settings.contains(key.chosen_with);
    if (may_be_left_out && values == spelled_alike(key, key.fallback)) continue;
    lines += fmt::format("{}{} = {}\n", prefix, key.name, values);
  }
}

std::map<std::string_view, std::string_view> by_key(const std::string& identity) {
  constexpr std::string_view equals = " = ";
  std::map<std::string_view, std::string_view> values;
  for (const std::string_view line : split(identity, "\n")) {
    if (const std::size_t at = line.find(equals); at != std::string_view::npos)
      values[line.substr(0, at)] = line.substr(at + equals.size());
  }
  return values;
}

}  // namespace

std::string identity_of(const std::vector<Settings>& systems) {
  std::string lines;
  for (std::size_t index = 0; index < systems.size(); ++index) {
    const std::string prefix = index == 0 ? "" : fmt::format("system {}'s ", index + 1);
    add_lines(systems[index], prefix, false, lines);
    for (const auto& setting : systems[index]) {
      const auto list = Point(systems[index]).contents<EntryList>(setting.first);
      for (std::size_t entry = 0; list && entry < list->entries.size(); ++entry)
        add_lines(list->entries[entry].settings, fmt::format("{}{} {}'s ", prefix, setting.first, entry + 1), true,
                  lines);
    }
  }
  return lines;
}

std::optional<std::string> difference_between(const std::string& stored, const std::string& wanted) {
  const auto before = by_key(stored);
  const auto now = by_key(wanted);
  auto both = before;
  both.insert(now.begin(), now.end());
  std::vector<std::string> differences;
  for (const auto& entry : both) {
    const auto value_in = [&](const auto& values) {
      return values.contains(entry.first) ? printable(values.at(entry.first)) : "the default";
    };
    if (value_in(before) == value_in(now)) continue;
    // Another system differs in many keys, of which its name says the most.
    differences.insert(
        entry.first.ends_with("name") && !entry.first.ends_with(".name") ? differences.begin() : differences.end(),
        fmt::format("{} was {} and is now {}", printable(entry.first), value_in(before), value_in(now)));
  }
  if (differences.empty()) return std::nullopt;
  constexpr std::size_t most_named = 3;
  if (const std::size_t count = differences.size(); count > most_named) {
    differences.resize(most_named);
    differences.push_back(fmt::format("{} more keys differ", count - most_named));
  }
  return fmt::to_string(fmt::join(differences, "; "));
}

}  // namespace podsim
