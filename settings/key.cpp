#include "settings/key.h"

#include <string>
#include <utility>

#include "core/error.h"

namespace podsim {

Names choices_of(const Key& key) {
  Names names = key.choices.empty() ? Names{} : split(key.choices, " ");
  if (key.registered_choices == nullptr) return names;
  for (const std::string_view name : key.registered_choices()) names.push_back(name);
  return names;
}

KeyTable::KeyTable(std::vector<Key> keys) : keys_(std::move(keys)) {
  for (const Key& key : keys_) ensure(by_name_.emplace(key.name, &key).second, "two keys have the same name");
}

const Key* KeyTable::find(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : found->second;
}

const Key& KeyTable::at(std::string_view name) const {
  const Key* key = find(name);
  ensure(key != nullptr, "a key is read that its table lacks");
  return *key;
}

const Key& KeyTable::require(std::string_view name) const {
  if (const Key* key = find(name)) return *key;
  const Names all = names_of(keys_);
  if (const auto index = find_name(name, all)) return keys_[*index];
  if (find_name(name, {"fault"})) return at("faults");

  // A run key written below a table's heading lands in that table.
  const std::size_t dot = name.rfind('.');
  const auto misplaced = dot == std::string_view::npos ? std::nullopt : find_name(name.substr(dot + 1), all);
  const auto nearest = nearest_name(name, all);
  if (misplaced) {
    throw InputError("unknown key {}; '{}' is a key of its own, which goes above the first [table] of a file{}",
                     quote(name), all[*misplaced], nearest ? fmt::format(" (or did you mean '{}'?)", *nearest) : "");
  }
  if (nearest) throw InputError("unknown key {}; did you mean '{}'?", quote(name), *nearest);

  const auto table_of = [](std::string_view key) { return key.substr(0, key.find('.') + 1); };
  std::vector<std::string> siblings;
  for (const std::string_view key : all) {
    if (find_name(table_of(name), {table_of(key)})) siblings.emplace_back(key.substr(table_of(key).size()));
  }
  if (siblings.empty()) {
    throw InputError("unknown key {}; the tables are chip, scale_up, scale_out and library", quote(name));
  }
  throw InputError("unknown key {}; choose from {}", quote(name), list_choices(siblings));
}

}  // namespace podsim
