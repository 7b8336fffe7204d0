// What a kind of workload gives the registry: its keys, how to read it, and how its rows are stored and shown.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "settings/input_file.h"
#include "settings/system.h"
#include "workloads/table_view.h"
#include "workloads/workload.h"

namespace podsim {

/// What was found in a workload's files, which is printed before the run.
struct Inventory {
  std::string heading;
  Table table;  // may be empty
};

/// A sweep whose rows have all run.
struct FinishedSweep {
  Table& results;
  std::function<Point(std::size_t row)> point_of;
  std::function<void(const std::string&)> warn;
};

/// A row whose scenario is being stored. The scenario is a study file that runs the row again to the same time.
struct StoredRow {
  const Point& point;
  const Table& results;
  std::size_t row;

  /// It starts with every key that is set, and with the defaults of the fabric and the library.
  Settings& scenario;

  /// Adds the default of each key that is not set and that `wanted` accepts.
  void add_defaults(bool (*wanted)(const Key&)) const;

  /// Sets each of these keys to what was chosen for the row, which is in the column of the same name.
  void add_chosen(const Names& keys) const;
};

/// Whether a key is one of the row keys of core_keys.cpp.
bool is_shared_row_key(const Key& key);

/// A `WorkloadKind::read` for a workload whose constructor takes the same arguments.
template <typename Derived>
std::unique_ptr<Workload> make_workload(const Point& point, RunSettings settings, const System& system,
                                        const Blueprint& blueprint) {
  return std::make_unique<Derived>(point, std::move(settings), system, blueprint);
}

/// Every function but `selects` and `read` may be null.
struct WorkloadKind {
  /// Whether the point runs this kind, judging by its keys and by what its files hold. The first kind of the registry
  /// that says so has the point.
  bool (*selects)(const Point&) = nullptr;

  /// Throws an InputError if the workload cannot run on that system at that size. The workload may refer to the system
  /// and the blueprint.
  std::unique_ptr<Workload> (*read)(const Point&, RunSettings, const System&, const Blueprint&) = nullptr;

  /// The keys that only this kind takes. Those with help become flags of `command`.
  std::span<const Key> own_keys;
  std::string_view command = "run";

  /// The row keys of core_keys.cpp, or of another kind, that this kind takes, beyond `keys_of_every_row()`.
  Names shared_keys;

  /// The message, after the key's origin, for any other row key that a point of this kind sets.
  std::string_view refusal = "does not apply to this kind of run; leave it out";

  /// The message for one of `own_keys` in a point of another kind. If it is empty, that kind's `refusal` is used.
  std::string_view misplaced;

  /// Parses those of the named files that are this kind's.
  void (*read_files)(InputFiles&) = nullptr;

  /// Returns the fewest ranks that hold the workload, which is the default size, or 0 if any number does.
  std::uint32_t (*ranks_needed)(const Point&) = nullptr;

  /// Returns how many chips of each domain to use if the point does not say, or 0 for all. It may depend on row keys,
  /// and rows then share a fabric only where they agree.
  std::uint32_t (*ranks_per_domain)(const Point&, const Hardware&) = nullptr;

  /// Returns warnings about the workload's input. It is called once for each fabric.
  std::vector<std::string> (*warnings)(const Point&, const Blueprint&) = nullptr;

  Inventory (*inventory)(const Point&) = nullptr;

  /// If the key `search_key` is set, `search` replaces each point by one row for each of the settings that it returns.
  /// They may change the fabric's extent only if the kind has `ranks_per_domain`.
  std::string_view search_key;
  std::vector<Settings> (*search)(const Point&, const System&, const Progress&) = nullptr;

  /// Fills in the columns that compare rows with each other, and warns of what the rows show.
  void (*finish)(const FinishedSweep&) = nullptr;

  /// Adds to a stored scenario the defaults and the choices that decided the row.
  void (*complete_scenario)(const StoredRow&) = nullptr;

  /// Returns how the terminal shows results of this kind, or nothing if the columns are another kind's. It is given
  /// only the table, since `podsim show` has no more.
  std::optional<TableView> (*view)(const Table&) = nullptr;

  /// Whether it sends without the collective library, so that the keys of [library] change nothing.
  bool bypasses_library = false;
};

}  // namespace podsim
