#include "sweep/point_run.h"

#include <algorithm>
#include <chrono>
#include <mutex>
#include <numeric>
#include <utility>

#include "core/parallel.h"
#include "workloads/registry.h"

namespace podsim {
namespace {

/// Without detail, the results keep neither the program nor its stages' times, which may be large.
std::vector<RowResult> run_once(const Workload& workload, const BatchFabric& batch, const RunContext& context) {
  CollectiveLibrary library(batch.fabric, batch.system.library, workload.settings().seed, context, batch.schedules);
  std::vector<RowResult> results = workload.simulate(batch.fabric, library, context);
  if (context.detail) return results;
  for (RowResult& result : results) {
    result.simulation.program = nullptr;
    result.simulation.outcome.stages = {};
  }
  return results;
}

/// Runs a point once on the circuits and weights that suit it.
std::vector<RowRun> run_on_own_fabric(const Point& point, const BatchFabric& batch, const RunContext& context) {
  const std::shared_ptr<const RowFabric> own = fit_fabric(point, batch.system, batch.fabric.blueprint(), context);
  const LowerBound bound(own->fabric);
  const auto workload = own->workload(point);
  std::vector<RowRun> rows;
  for (RowResult& result : run_once(*workload, {own->system, own->fabric, bound, own->schedules, false}, context))
    rows.push_back({.result = std::move(result), .bound_s = workload->bound_s(bound, rows.size()), .own = own});
  return rows;
}

/// Runs a point with consecutive seeds. Percentiles are by nearest rank, so each is a run that took place.
class Trials {
 public:
  Trials(const Point& point, const BatchFabric& batch) : point_(point), batch_(batch), trials_(point.count("trials")) {}

  std::vector<RowRun> run(const RunContext& context) {
    std::mutex mutex;
    std::size_t finished = 0;
    const auto report = [&](std::size_t more) {
      const std::lock_guard lock(mutex);
      if (context.progress)
        context.progress(static_cast<double>(finished += more) / static_cast<double>(trials_.size()));
    };
    in_parallel(trials_.size(), context.threads_or_all(), [&](std::size_t trial) {
      trials_[trial] = run_trial(trial, {1, false, [&](double) { report(0); }});
      for (RowRun& row : trials_[trial]) row.own = nullptr;
      report(1);
    });
    std::vector<RowRun> medians;
    medians.reserve(trials_[0].size());
    for (std::size_t index = 0; index < trials_[0].size(); ++index) medians.push_back(median_of(index, context));
    return medians;
  }

 private:
  std::uint64_t seed_of(std::size_t trial) const { return (point_.count("seed") + trial) % (1ULL << 63); }

  Settings keys_of(std::size_t trial) const { return {{"seed", {{std::to_string(seed_of(trial))}}}}; }

  /// The workload is read again, since the seed may change its placement.
  std::unique_ptr<Workload> workload_of(std::size_t trial) const {
    return read_workload(point_.with(keys_of(trial)), batch_.system, batch_.fabric.blueprint());
  }

  /// Only rows that have a fabric of their own get their bound here.
  std::vector<RowRun> run_trial(std::size_t trial, const RunContext& context) const {
    try {
      if (has_circuits(batch_.fabric.blueprint()))
        return run_on_own_fabric(point_.with(keys_of(trial)), batch_, context);
      std::vector<RowRun> rows;
      for (RowResult& result : run_once(*workload_of(trial), batch_, context)) rows.push_back({std::move(result)});
      return rows;
    } catch (const RunError& error) {
      throw RunError("with seed {}, {}", seed_of(trial), error.what());
    }
  }

  /// Returns the trial in which the `index`-th row took its median time. That trial runs again if detail is wanted.
  RowRun median_of(std::size_t index, const RunContext& context) const {
    const auto time_of = [&](std::size_t trial) { return trials_[trial][index].result.simulation.outcome.time_s; };
    std::vector<std::size_t> order(trials_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, time_of);
    const auto percentile = [&](std::size_t percent) {
      return order[ceil_div(order.size() * percent, std::size_t{100}) - 1];
    };
    const std::size_t median = percentile(50);
    RowRun row = context.detail ? run_trial(median, context)[index] : trials_[median][index];
    if (!has_circuits(batch_.fabric.blueprint())) row.bound_s = workload_of(median)->bound_s(batch_.bound, index);
    row.p99_s = time_of(percentile(99));
    row.worst_s = time_of(order.back());
    return row;
  }

  const Point& point_;
  const BatchFabric& batch_;
  std::vector<std::vector<RowRun>> trials_;  // by trial, then row
};

std::vector<RowRun> run_rows(const Point& point, const Workload& workload, const BatchFabric& batch,
                             const RunContext& context) {
  if (point.count("trials") > 1) return Trials(point, batch).run(context);
  if (has_circuits(batch.fabric.blueprint())) return run_on_own_fabric(point, batch, context);
  std::vector<RowRun> rows;
  for (RowResult& result : run_once(workload, batch, context))
    rows.push_back({.result = std::move(result), .bound_s = workload.bound_s(batch.bound, rows.size())});
  return rows;
}

std::vector<RowRun> failed_rows(const Point& point, const Workload& workload, const BatchFabric& batch,
                                const RunContext& context, const std::exception& error) {
  CollectiveLibrary library(batch.fabric, batch.system.library, workload.settings().seed, context, batch.schedules);
  std::vector<RowRun> rows(rows_per_point(point), {.status = error.what()});
  for (std::size_t index = 0; index < rows.size(); ++index)
    rows[index].result.fields = workload.fields_after_failure(library, index);
  return rows;
}

}  // namespace

std::string describe_run(const Workload& workload, const System& system, const Blueprint& blueprint) {
  const std::size_t placed = workload.settings().placement.size();
  return fmt::format("{} on {} with {} ranks", workload.title(), system.name, placed == 0 ? blueprint.chips : placed);
}

PointRun run_point(const Point& point, const BatchFabric& batch, const RunContext& context) {
  const auto start = std::chrono::steady_clock::now();
  const Blueprint& blueprint = batch.fabric.blueprint();
  PointRun run{read_workload(point, batch.system, blueprint), {}, batch.schedules};
  try {
    run.rows = run_rows(point, *run.workload, batch, context);
  } catch (const RunError& error) {
    run.rows = failed_rows(point, *run.workload, batch, context, error);
  } catch (const InputError& error) {
    if (batch.refuses_past_limits)
      throw InputError("{}: {}", describe_run(*run.workload, batch.system, blueprint), error.what());
    run.rows = failed_rows(point, *run.workload, batch, context, error);
  }
  if (const auto& own = run.rows.front().own) run.schedules = own->schedules;
  for (RowRun& row : run.rows)
    row.wall_s = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return run;
}

}  // namespace podsim
