#include "sweep/run.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "core/error.h"
#include "core/parallel.h"
#include "settings/graph_system.h"
#include "settings/roce.h"
#include "sweep/batch.h"
#include "sweep/results.h"
#include "topology/builder/builder.h"
#include "workloads/chakra/replay_results.h"
#include "workloads/training/training_columns.h"

namespace podsim {
namespace {

/// Passes each warning on once.
class Warnings {
 public:
  explicit Warnings(const RunOptions& options) : options_(options) {}

  void add(const std::string& message) {
    if (options_.warn && seen_.insert(message).second) options_.warn(message);
  }

 private:
  const RunOptions& options_;
  std::set<std::string> seen_;
};

/// By origin, why each scale-out key that the user chose has changed nothing so far; empty once it has.
using Unused = std::map<std::string, std::string_view>;

void note_unused(const Point& point, const Blueprint& blueprint, Unused& unused) {
  const bool by_packets = std::ranges::count(point.list("engine"), "packet") > 0;
  for (const Key& key : keys()) {
    const Setting* setting = point.find(key.name);
    if (setting == nullptr || !key.name.starts_with("scale_out.") || !applies(key, point)) continue;
    const bool asks_for_more = !setting->from_preset && point.text(key.name) != key.fallback &&
                               (key.name.ends_with("congestion_control") || key.name.ends_with("loss_rate"));
    if (setting->values.size() == 1 && !setting->origin.starts_with("--set") && !asks_for_more) continue;
    std::string_view reason = why_unused(key.name, point, blueprint);
    // A graph's links have credits, whatever the flow control.
    if (reason.empty() && !(blueprint.hardware.graph && by_packets))
      reason = why_roce_ignores(key.name, point, by_packets);
    if (!unused.contains(setting->origin) || reason.empty()) unused[setting->origin] = reason;
  }
}

void check_scenarios(const Sweep& sweep, const Batch& batch, const RunOptions& options) {
  // Starting threads would cost a short batch more than it saves, and each holds a copy of a traffic table.
  constexpr std::size_t many_points = 64;
  const bool in_turn = batch.points() < many_points || sweep.point(batch.first).has("traffic");
  const int threads =
      options.threads.value_or(std::min(available_threads(), affordable_threads(batch.blueprint.chips)));
  in_parallel(batch.points(), in_turn ? 1 : threads, [&](std::size_t index) {
    read_scenario(sweep.point(batch.first + index * batch.step), batch.system, batch.blueprint);
  });
}

void check_inputs(const Sweep& sweep, const RunOptions& options, bool with_scenarios) {
  std::set<std::string> warnings;
  Unused unused;
  for_each_batch(sweep, [&](const Batch& batch) {
    if (options.progress) options.progress(0);
    const Point first = sweep.point(batch.first);
    for (std::string& message : idle_keys(first)) warnings.insert(std::move(message));
    for (std::string& message : check_faults(first, batch.blueprint)) warnings.insert(std::move(message));
    for (std::string& message : replay_warnings(first, batch.blueprint)) warnings.insert(std::move(message));
    if (const ImportedGraph* graph = graph_in(first)) warnings.insert(graph->warnings.begin(), graph->warnings.end());
    note_unused(first, batch.blueprint, unused);
    if (with_scenarios) check_scenarios(sweep, batch, options);
  });
  for (const auto& key : unused) {
    if (!key.second.empty()) warnings.insert(fmt::format("{} has no effect, since {}", key.first, key.second));
  }
  if (options.warn) std::ranges::for_each(warnings, options.warn);
}

/// Refuses a point that has too many.
double estimate_packet_hops(const Point& point, const Batch& batch, const Fabric& fabric, const RunOptions& options) {
  const Scenario scenario = read_scenario(point, batch.system, batch.blueprint);
  try {
    const RunContext context{options.threads, false, [&](double) {
                               if (options.progress) options.progress(0);
                             }};
    const Outcome outcome = forecast(fabric, batch.system.library, scenario, context).outcome;
    if (const auto limit = limit_passed(scenario, outcome)) {
      throw InputError("{}: {}", describe(point, scenario, batch.blueprint), *limit);
    }
    return outcome.packet_hops;
  } catch (const RunError&) {
    return 0;  // the row fails the same way in its turn
  }
}

/// The work of each point that is not finished, in packet hops, at its first row.
std::vector<double> weigh(const Sweep& sweep, const RunOptions& options, const FinishedRows& rows) {
  constexpr double hops_like_a_chip_of_flow = 30;
  std::vector<double> work(sweep.rows());
  Warnings warnings(options);
  for_each_batch(sweep, [&](const Batch& batch) {
    std::optional<Fabric> fabric;
    for (std::size_t row = batch.first; row < batch.end; row += batch.step) {
      if (rows.has(row)) continue;
      const Point point = sweep.point(row);
      work[row] = hops_like_a_chip_of_flow * batch.blueprint.chips;
      if (point.text("engine") != "packet") continue;
      if (!fabric) fabric = build_fabric(batch.blueprint);
      work[row] += estimate_packet_hops(point, batch, *fabric, options);
    }
    if (!fabric) return;
    for (const std::string& warning : check_buffers(*fabric)) warnings.add(warning);
  });
  return work;
}

void warn_of_late_faults(const Sweep& sweep, const Table& results, const RunOptions& options) {
  std::map<std::string, bool> in_time;  // by fault, whether any run lasted until it
  for (std::size_t first = 0; first < sweep.rows(); first = sweep.batch_end(first)) {
    if (sweep.point(first).list("faults").empty()) continue;
    const Batch batch(sweep, first);
    for (std::size_t row = first; row < batch.end; ++row) {
      if (to_text(results.at("status", row)) != status_ok) continue;
      const auto seconds = [&](std::string_view column) { return to_number(results.at(column, row)); };
      const double end_s = std::fmax(seconds("start_s"), 0) + std::fmax(seconds("time_worst_s"), seconds("time_s"));
      for (const Fault& fault : batch.blueprint.faults) in_time[fault.text] |= fault.time.seconds() <= end_s;
    }
  }
  for (const auto& fault : in_time) {
    if (!fault.second && options.warn)
      options.warn(fmt::format("the fault {} has no effect, since the run ends before it", fault.first));
  }
}

}  // namespace

FinishedRows no_rows_of(const Sweep& sweep) {
  Table blank;
  blank.add_row(result_row(sweep, 0, Batch(sweep, 0).blueprint, {}));
  return {blank.columns(), sweep.rows()};
}

SweepRun::SweepRun(const Sweep& sweep, const RunOptions& options, FinishedRows& rows)
    : sweep_(sweep), options_(options), rows_(rows) {
  check_inputs(sweep, options, true);
  work_ = weigh(sweep, options, rows);
  all_work_ = std::accumulate(work_.begin(), work_.end(), 0.0);
}

std::optional<std::size_t> SweepRun::next() {
  const std::lock_guard lock(mutex_);
  while (next_row_ < work_.size() && work_[next_row_] == 0) ++next_row_;
  return next_row_ < work_.size() ? std::optional(next_row_++) : std::nullopt;
}

void SweepRun::add(const FinishedPoint& point) {
  const std::lock_guard lock(mutex_);
  rows_.add(point);
  work_done_ += work_[point.first_row];
}

bool SweepRun::is_done() {
  const std::lock_guard lock(mutex_);
  return rows_.count() == rows_.total();
}

void SweepRun::report(std::size_t row, double share) {
  if (!options_.progress) return;
  const std::lock_guard lock(mutex_);
  if (all_work_ > 0) share_done_ = std::clamp((work_done_ + share * work_[row]) / all_work_, share_done_, 1.0);
  options_.progress(share_done_);
}

SweepShare SweepRun::share(bool detail, KeepPoint keep) {
  const auto next_unless_stopped = [this] {
    const auto row = next();
    if (row) report();
    return row;
  };
  return {options_.threads, detail, next_unless_stopped, [this](std::size_t row, double share) { report(row, share); },
          std::move(keep)};
}

Table SweepRun::finish() {
  ensure(is_done(), "a row of the sweep was never run");
  Table results = rows_.take();
  fill_scaling_efficiency(sweep_, results);
  warn_of_late_faults(sweep_, results, options_);
  if (const std::string warning = overflow_warning(sweep_, results); !warning.empty() && options_.warn)
    options_.warn(warning);
  return results;
}

Table run_sweep(const Sweep& sweep, const RunOptions& options) {
  FinishedRows rows = no_rows_of(sweep);
  SweepRun run(sweep, options, rows);
  std::mutex mutex;
  const auto keep = [&](const FinishedPoint& point, const Fabric& fabric, std::span<const RowResult> results) {
    run.add(point);
    const std::lock_guard lock(mutex);
    for (std::size_t job = 0; options.detail && job < results.size(); ++job) {
      if (results[job].status == status_ok) options.detail(point.first_row + job, fabric, results[job]);
    }
  };
  run_share(sweep, run.share(static_cast<bool>(options.detail), keep));
  return run.finish();
}

Table survey_sweep(const Sweep& sweep, const RunOptions& options, const std::function<void(const Fabric&)>& visit) {
  check_inputs(sweep, options, false);
  Table table;
  for_each_batch(sweep, [&](const Batch& batch) {
    const Fabric fabric = build_fabric(batch.blueprint);
    table.add_row(
        survey_row(sweep, batch.first, batch.blueprint, survey(fabric, options.threads.value_or(available_threads()))));
    if (visit) visit(fabric);
    if (options.progress) options.progress(static_cast<double>(batch.end) / static_cast<double>(sweep.rows()));
  });
  return table;
}

}  // namespace podsim
