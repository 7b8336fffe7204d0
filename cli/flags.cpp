#include "cli/flags.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "workloads/registry.h"

namespace podsim {
namespace {

/// Returns the key's help, followed by its choices or its default. A key whose default takes more than a value to tell
/// says it in its own help.
std::string help_of(const Key& key) {
  const bool has_more_to_say = key.type == ValueType::choice || (!key.fallback.empty() && key.type != ValueType::flag);
  if (!has_more_to_say || key.help.find("Default: ") != std::string_view::npos) return std::string(key.help);
  if (key.type != ValueType::choice) {
    std::string fallback(key.fallback);
    std::erase(fallback, ' ');  // as it would be typed in a shell
    return fmt::format("{}. Default: {}", key.help, fallback);
  }
  std::vector<std::string> choices;
  for (const std::string_view name : choices_of(key))
    choices.push_back(fmt::format("{}{}", name, name == key.fallback ? " (default)" : ""));
  return fmt::format("{}: {}", key.help, list_choices(choices));
}

Flag flag_of(std::string_view name) {
  const Key& key = all_keys().at(name);
  std::string names = key.flag.empty() ? fmt::format("--{}", key.name) : std::string(key.flag);
  std::ranges::replace(names, '_', '-');
  return {std::move(names), key.value_name, help_of(key), FlagUse::key, &key};
}

}  // namespace

Flags operator+(Flags first, const Flags& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Flags key_flags(const Names& keys) {
  Flags flags(keys.size());
  std::ranges::transform(keys, flags.begin(), flag_of);
  return flags;
}

Flag key_flag(std::string_view key, std::string help, std::string_view value_name) {
  Flag flag = flag_of(key);
  flag.help = std::move(help);
  if (!value_name.empty()) flag.value_name = value_name;
  return flag;
}

Flags workload_flags(std::string_view command) {
  Flags flags;
  for (const WorkloadKind& kind : workload_kinds()) {
    for (const Key& key : kind.own_keys) {
      if (kind.command == command && !key.help.empty()) flags.push_back(flag_of(key.name));
    }
  }
  return flags;
}

}  // namespace podsim
