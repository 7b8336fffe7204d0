#include "workloads/registry.h"

#include <algorithm>
#include <array>

#include "settings/allocation.h"
#include "settings/direct_connect_settings.h"
#include "settings/extent.h"
#include "settings/graph_system.h"
#include "workloads/placement.h"
#include "workloads/placement_file.h"

// Declares and calls the function that a kind's folder defines, so that this folder includes none of theirs.
#define PODSIM_KIND(function)       \
  [] {                              \
    extern WorkloadKind function(); \
    return function();              \
  }()

namespace podsim {

std::span<const WorkloadKind> workload_kinds() {
  // Kinds are asked in this order, for a point and for a file. The last takes every point that is left.
  static const std::array kinds{
      PODSIM_KIND(expert_kind),      // run, of a dispatch or a combine, which may name a model too
      PODSIM_KIND(training_kind),    // train --model
      PODSIM_KIND(chakra_kind),      // replay, of a Chakra trace
      PODSIM_KIND(msccl_kind),       // replay, of an MSCCL algorithm
      PODSIM_KIND(traffic_kind),     // replay, of a table of transfers
      PODSIM_KIND(jobs_kind),        // run, of a study with [[job]] tables
      PODSIM_KIND(collective_kind),  // run
  };
  return kinds;
}

namespace {

/// A kind's own keys vary more slowly than the shared row keys. A list of tables varies fastest, so that the rows of
/// one run stay together.
std::vector<Key> list_all_keys() {
  std::vector<Key> keys(core_keys().begin(), core_keys().end());
  auto own_row_keys_end = std::ranges::find(keys, Scope::row, &Key::scope) - keys.begin();
  for (const WorkloadKind& kind : workload_kinds()) {
    for (const Key& key : kind.own_keys) {
      const bool goes_first = key.scope == Scope::row && key.type != ValueType::tables;
      keys.insert(goes_first ? keys.begin() + own_row_keys_end++ : keys.end(), key);
    }
  }
  return keys;
}

bool is_taken_by(const WorkloadKind& kind, std::string_view key) {
  return std::ranges::count(keys_of_every_row(), key) > 0 || std::ranges::count(kind.shared_keys, key) > 0 ||
         std::ranges::count(kind.own_keys, key, &Key::name) > 0;
}

/// A row key that a kind does not take, and what to tell the user who sets it.
struct ForeignKey {
  std::string_view name;
  std::string_view message;
};

std::vector<ForeignKey> list_foreign_keys(const WorkloadKind& kind) {
  std::vector<ForeignKey> foreign;
  for (const WorkloadKind& owner : workload_kinds()) {
    for (const Key& key : owner.own_keys) {
      if (key.scope == Scope::row && !is_taken_by(kind, key.name))
        foreign.push_back({key.name, owner.misplaced.empty() ? kind.refusal : owner.misplaced});
    }
  }

  for (const Key& key : core_keys()) {
    if (key.scope == Scope::row && !is_taken_by(kind, key.name)) foreign.push_back({key.name, kind.refusal});
  }
  return foreign;
}

}  // namespace

const KeyTable& all_keys() {
  static const KeyTable table(list_all_keys());
  return table;
}

const WorkloadKind& kind_of(const Point& point) {
  return *std::ranges::find_if(workload_kinds(), [&](const WorkloadKind& kind) { return kind.selects(point); });
}

bool takes_key(const Point& point, std::string_view key) { return is_taken_by(kind_of(point), key); }

std::size_t rows_per_point(const Point& point) {
  for (const Key& key : kind_of(point).own_keys) {
    if (key.type == ValueType::tables) return point.list(key.name).size();
  }
  return 1;
}

void read_named_files(Settings& settings, const std::filesystem::path& folder) {
  if (settings.contains("graph")) read_graph(settings["graph"], folder);
  if (settings.contains("slurm_topology")) read_slurm_topologies(settings["slurm_topology"], folder);
  if (settings.contains("placement")) resolve_placement(settings["placement"], folder);
  read_circuit_files(settings, folder);
  InputFiles files(settings, folder);
  for (const WorkloadKind& kind : workload_kinds()) {
    if (kind.read_files != nullptr) kind.read_files(files);
  }
}

Blueprint blueprint_of(const Point& point, const System& system) {
  const WorkloadKind& kind = kind_of(point);
  const bool is_sized = point.has("ranks") || point.has("shape");
  const bool is_placed = point.has("ranks_per_domain") || point.has("shape");
  return read_blueprint(
      point, system, is_sized || kind.ranks_needed == nullptr ? 0 : kind.ranks_needed(point),
      is_placed || kind.ranks_per_domain == nullptr ? 0 : kind.ranks_per_domain(point, system.hardware));
}

void refuse_foreign_keys(const Point& point) {
  static const auto by_kind = [] {
    std::vector<std::vector<ForeignKey>> lists;
    for (const WorkloadKind& kind : workload_kinds()) lists.push_back(list_foreign_keys(kind));
    return lists;
  }();
  for (const ForeignKey& key : by_kind[&kind_of(point) - workload_kinds().data()]) {
    if (const Setting* setting = point.find(key.name)) throw InputError("{}: {}", setting->origin, key.message);
  }
}

std::unique_ptr<Workload> read_workload(const Point& point, const System& system, const Blueprint& blueprint) {
  refuse_foreign_keys(point);
  if (point.text("algorithm") == optimal_name) {
    if (const std::string reason = why_too_many_to_synthesize(ranks_of(point, blueprint)); !reason.empty())
      throw InputError("{}: {}; use fewer, or auto or best", point.origin("algorithm"), reason);
  }
  return kind_of(point).read(point, read_run_settings(point, blueprint), system, blueprint);
}

bool can_run(const Point& point, const System& system, const Blueprint& blueprint) {
  try {
    read_workload(point, system, blueprint);
    return true;
  } catch (const NoAlgorithm&) {
    return false;
  }
}

std::optional<TableView> view_of(const Table& table) {
  for (const WorkloadKind& kind : workload_kinds()) {
    if (auto view = kind.view == nullptr ? std::nullopt : kind.view(table)) return view;
  }
  if (table.find("time_s") == nullptr || table.find("bound_s") == nullptr) return std::nullopt;
  return common_view();
}

}  // namespace podsim
