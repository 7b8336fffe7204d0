#include "sweep/stored_scenario.h"

#include "settings/applicability.h"
#include "settings/roce.h"
#include "settings/toml.h"
#include "workloads/registry.h"

namespace podsim {
namespace {

/// Returns the keys of the system and the row that are set and apply, each with only the point's value.
Settings given_keys(const Point& point) {
  Settings given;
  for (const Key& key : point.keys()) {
    const Setting* setting = point.find(key.name);
    if (setting == nullptr || key.scope > Scope::row || !point.has(key.name) || !applies(key, point)) continue;
    const bool is_whole = key.arity == Arity::list || key.type == ValueType::tables;
    given.emplace(key.name, is_whole ? *setting : Setting{{std::string(point.text(key.name))}});
  }
  return given;
}

/// The chip's keys matter only to a workload that computes, which adds their defaults itself.
bool shapes_every_row(const Key& key) { return key.scope < Scope::row && !key.name.starts_with("chip."); }

}  // namespace

std::string scenario_of(const Sweep& sweep, const Table& results, std::size_t row) {
  const Point point = sweep.point(row);
  Settings scenario = given_keys(point);
  const StoredRow stored{point, results, row, scenario};
  stored.add_defaults(shapes_every_row);
  if (const auto found = scenario.find("scale_out.flow_control"); found != scenario.end())
    found->second.values = {std::string(flow_control_of(point))};
  stored.add_chosen({"ranks", "shape"});
  if (const auto complete = kind_of(point).complete_scenario) complete(stored);
  // A kind may have added the default of a shared key that only other kinds take.
  std::erase_if(scenario, [&](const auto& entry) {
    return point.keys().at(entry.first).scope == Scope::row && !takes_key(point, entry.first);
  });
  return format_toml(scenario, point.keys());
}

}  // namespace podsim
