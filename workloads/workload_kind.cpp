#include "workloads/workload_kind.h"

#include <utility>

#include "settings/applicability.h"

namespace podsim {

void StoredRow::add_defaults(bool (*wanted)(const Key&)) const {
  for (const Key& key : point.keys()) {
    if (key.fallback.empty() || !wanted(key) || point.find(key.name) != nullptr || !applies(key, point)) continue;
    if (key.chosen_with.empty() || point.find(key.chosen_with) == nullptr)
      scenario[std::string(key.name)].values = {std::string(key.fallback)};
  }
}

void StoredRow::add_chosen(const Names& keys) const {
  for (const std::string_view key : keys) {
    if (std::string value = to_text(results.at(key, row)); !value.empty())
      scenario[std::string(key)].values = {std::move(value)};
  }
}

bool is_shared_row_key(const Key& key) { return key.scope == Scope::row && core_keys().find(key.name) != nullptr; }

}  // namespace podsim
