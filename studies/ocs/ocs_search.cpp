// Ranks the shapes and twists of a slice by the time of a collective, of a mix, or of a training step.
#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "core/error.h"
#include "settings/evidence.h"
#include "settings/pod.h"
#include "studies/ocs/mix.h"
#include "studies/ocs/ocs_studies.h"
#include "sweep/run.h"
#include "workloads/registry.h"

namespace podsim {
namespace {

std::vector<SliceShape> shapes_to_try(const Point& point, const Settings& base, std::span<const Entry> mix) {
  for (const char* key : {"shape", "twist", "faults", "slice"}) {
    if (point.find(key) != nullptr) {
      throw InputError("{}: a search tries every shape of a healthy slice; give only ranks", point.origin(key));
    }
  }
  const CubePod pod = read_cube_pod(point);
  const std::uint32_t chips = point.has("ranks") ? point.small_count("ranks") : pod.domain().chips;
  check_slice_chips(pod, chips, point.origin("ranks"));
  if (mix.empty() && kind_of(Point(base, all_keys())).command == "train") {
    if (base.contains("measured_step"))
      throw InputError("{}: would give every shape that time; leave it out", point.origin("measured_step"));
    // The order of the sides decides which axes each group takes. A search of layouts tries those orders itself.
    const bool searches_orders = base.contains("layout") && !base.contains("axis_order");
    return pod.shapes(chips, !searches_orders || order_matters(pod, base, mix));
  }
  return able_shapes(base, mix.empty() ? std::vector<Entry>(1) : std::vector(mix.begin(), mix.end()),
                     pod.shapes(chips, order_matters(pod, base, mix)));
}

/// Sorts each series by time, keeping the series in order, and adds how much slower than its best each row is.
Table ranked(const Table& table, const std::vector<std::size_t>& series) {
  const auto time_of = [&](std::size_t row) {
    const double time_s = to_number(table.at("time_s", row));
    return std::isnan(time_s) ? INFINITY : time_s;
  };
  std::vector<std::size_t> order(table.rows());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t row) { return std::pair(series[row], time_of(row)); });

  Table sorted;
  for (const Column& column : table.columns()) {
    if (column.name == "slowdown") continue;  // a run's own column of that name is for jobs that share a fabric
    Column copy{column.name, column.unit, {}};
    for (const std::size_t row : order) copy.cells.push_back(column.cells[row]);
    sorted.add_column(std::move(copy));
  }
  Column slowdown{"slowdown", "1", {}};
  std::map<std::size_t, double> best;
  for (const std::size_t row : order) {
    const double best_s = best.try_emplace(series[row], time_of(row)).first->second;
    slowdown.cells.emplace_back(time_of(row) == 0 ? 1 : to_number(table.at("time_s", row)) / best_s);
  }
  sorted.add_column(std::move(slowdown));
  return sorted;
}

/// Returns the keys that do not tell series apart: the shape, and those that are not given, which a search of layouts
/// may choose for each shape.
Names keys_outside_series(const std::vector<Settings>& systems) {
  Names keys{"shape", "twist"};
  for (const Key& key : all_keys()) {
    if (std::ranges::none_of(systems, [&](const Settings& system) { return system.contains(key.name); }))
      keys.push_back(key.name);
  }
  return keys;
}

Table search_one_workload(const std::vector<Settings>& systems, const RunOptions& options) {
  std::vector<Settings> candidates;
  for (const Settings& system : systems) {
    const auto ranks = Point(system).list("ranks");
    for (std::size_t index = 0; index < std::max<std::size_t>(1, ranks.size()); ++index) {
      const Point point(system, core_keys(), {{Point(system).find("ranks"), index}});
      for (const SliceShape& shape : shapes_to_try(point, system, {})) candidates.push_back(on_shape(system, shape));
    }
  }
  const Sweep sweep(std::move(candidates), options.progress);
  const Table results = run_sweep(sweep, options);
  std::map<std::string, std::size_t> numbers;
  std::vector<std::size_t> series;
  const Names left_out = keys_outside_series(systems);
  for (std::size_t row = 0; row < results.rows(); ++row) {
    const std::string name = series_of(sweep.point(row), left_out) + to_text(results.at("ranks", row));
    series.push_back(numbers.try_emplace(name, numbers.size()).first->second);
  }
  return ranked(results, series);
}

}  // namespace

Table search_shapes(const std::vector<Settings>& systems, const std::vector<Entry>& mix, const RunOptions& options) {
  if (mix.empty()) return search_one_workload(systems, options);
  const Settings& base = without_lists(systems, "a search with a mix");
  const std::vector<SliceShape> shapes = shapes_to_try(Point(base), base, mix);
  const std::vector<MixTime> times = time_mixes(base, {mix}, shapes, options).front();
  Table table;
  for (std::size_t index = 0; index < shapes.size(); ++index) {
    table.add_row({{"system", std::string(Point(base).text("name"))},
                   {"ranks", std::int64_t{chips_in(shapes[index].shape)}, "1"},
                   {"shape", format_shape(shapes[index].shape)},
                   {"twist", shapes[index].twist},
                   {"time_s", times[index].time_s, "s"},
                   {"bound_s", times[index].bound_s, "s"},
                   {"bottleneck", times[index].bottleneck},
                   {"evidence", std::string(evidence_of_basis(Point(base)))}});
  }
  return ranked(table, std::vector<std::size_t>(shapes.size()));
}

}  // namespace podsim
