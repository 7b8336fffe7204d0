#include "sweep/row.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <mutex>
#include <numeric>

#include "core/error.h"
#include "core/parallel.h"
#include "workloads/chakra/replay.h"
#include "workloads/training/schedule.h"
#include "workloads/training/training.h"

namespace podsim {
namespace {

/// For the `index`-th of `count` equal parts of the work.
RunContext part_of(const RunContext& whole, std::size_t index, std::size_t count, bool detail) {
  return {whole.threads, detail, [&whole, index, count](double share) {
            if (whole.progress) whole.progress((static_cast<double>(index) + share) / static_cast<double>(count));
          }};
}

/// Nothing is known yet but what is to run.
std::vector<RowResult> blank_results(const Scenario& scenario) {
  if (scenario.jobs.empty()) return {{scenario}};
  std::vector<RowResult> results;
  results.reserve(scenario.jobs.size());
  for (const Job& job : scenario.jobs)
    results.push_back({.scenario = job.scenario, .repeats = job.repeats, .start_s = job.start.seconds()});
  return results;
}

void take_job(const Fabric& fabric, const Simulation& together, std::size_t job, RowResult& result) {
  result.simulation = together;
  result.simulation.choice = together.jobs[job].first;
  result.first_stage = job == 0 ? 0 : together.jobs[job - 1].second;
  result.end_stage = together.jobs[job].second;
  const auto stages = std::span(together.outcome.stages).first(result.end_stage).subspan(result.first_stage);
  const StageTime last = std::ranges::max(stages, {}, &StageTime::end_s);
  Outcome& outcome = result.simulation.outcome;
  outcome.time_s = last.end_s - result.start_s;
  if (is_flow_bottleneck(fabric, outcome.bottleneck) || !result.scenario.groups->span_domains)
    outcome.bottleneck = stages.size() == 1 ? "" : name_of(fabric, last.cause_so_far);
}

std::vector<RowResult> run_once(const Scenario& scenario, const Setup& setup, const RunContext& context) {
  const LibraryParameters& library = setup.system.library;
  const std::size_t runs = 2 * scenario.jobs.size();  // together they are about as much work as all alone
  std::vector<RowResult> results = blank_results(scenario);
  if (scenario.jobs.empty()) {
    results[0].simulation = simulate(setup.fabric, library, scenario, context);
    if (scenario.replay) conclude_replay(setup.fabric, library, scenario, context, results[0].simulation);
    results[0].end_stage = static_cast<StageId>(results[0].simulation.outcome.stages.size());
  } else {
    const Simulation together = simulate(setup.fabric, library, scenario, part_of(context, 0, 2, context.detail));
    Scenario alone = scenario;
    for (std::size_t job = 0; job < results.size(); ++job) {
      take_job(setup.fabric, together, job, results[job]);
      alone.jobs = {scenario.jobs[job]};
      alone.jobs[0].scenario.candidates = {together.jobs[job].first};
      const RunContext part = part_of(context, results.size() + job, runs, false);
      results[job].alone_s = simulate(setup.fabric, library, alone, part).outcome.time_s - results[job].start_s;
    }
  }
  for (RowResult& result : std::span(results).first(context.detail ? 0 : results.size())) {
    result.simulation.program = nullptr;
    result.simulation.outcome.stages = {};
  }
  return results;
}

double bound_of(const RowResult& result, const Setup& setup) {
  const Scenario& scenario = result.scenario;
  if (const auto& job = scenario.training) return compute_floor_s(work_of(job->model, job->plan, job->chip), job->plan);
  if (scenario.replay) return replay_bound_s(scenario, setup.system.library, setup.fabric.blueprint(), setup.bound);
  if (scenario.given) return setup.bound.seconds(*scenario.given);
  if (!scenario.pieces)
    return result.repeats * setup.bound.seconds(scenario.collective, scenario.grouping(), scenario.size);
  return result.repeats * setup.bound.seconds(program_of({scenario.candidates.front().algorithm}, {}, scenario));
}

class Trials {
 public:
  Trials(const Point& point, const Setup& setup) : point_(point), setup_(setup), trials_(point.count("trials")) {}

  std::vector<RowResult> run(const RunContext& context) {
    std::mutex mutex;
    std::size_t finished = 0;
    const auto report = [&](std::size_t more) {
      const std::lock_guard lock(mutex);
      if (context.progress)
        context.progress(static_cast<double>(finished += more) / static_cast<double>(trials_.size()));
    };
    in_parallel(trials_.size(), context.threads.value_or(available_threads()), [&](std::size_t trial) {
      trials_[trial] = run_trial(trial, {1, false, [&](double) { report(0); }});
      for (RowResult& result : trials_[trial]) result.scenario = {};
      report(1);
    });
    std::vector<RowResult> medians;
    medians.reserve(trials_[0].size());
    for (std::size_t job = 0; job < trials_[0].size(); ++job) medians.push_back(median_of(job, context));
    return medians;
  }

 private:
  Scenario scenario_of(std::size_t trial) const {
    const Settings seed{{"seed", {{std::to_string(seed_of(trial))}}}};
    return read_scenario(point_.with(seed), setup_.system, setup_.fabric.blueprint());
  }

  std::uint64_t seed_of(std::size_t trial) const { return (point_.count("seed") + trial) % (1ULL << 63); }

  std::vector<RowResult> run_trial(std::size_t trial, const RunContext& context) const {
    try {
      return run_once(scenario_of(trial), setup_, context);
    } catch (const RunError& error) {
      throw RunError("with seed {}, {}", seed_of(trial), error.what());
    }
  }

  /// Percentiles are by nearest rank, so each is a run that took place.
  RowResult median_of(std::size_t job, const RunContext& context) const {
    const auto time_of = [&](std::size_t trial) { return trials_[trial][job].simulation.outcome.time_s; };
    std::vector<std::size_t> order(trials_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, time_of);
    const auto percentile = [&](std::size_t percent) {
      return order[ceil_div(order.size() * percent, std::size_t{100}) - 1];
    };
    const std::size_t median = percentile(50);
    RowResult result = context.detail ? run_trial(median, context)[job] : trials_[median][job];
    result.scenario = blank_results(scenario_of(median))[job].scenario;
    result.p99_s = time_of(percentile(99));
    result.worst_s = time_of(order.back());
    return result;
  }

  const Point& point_;
  const Setup& setup_;
  std::vector<std::vector<RowResult>> trials_;  // by trial, then job
};

}  // namespace

std::string describe(const Point& point, const Scenario& scenario, const Blueprint& blueprint) {
  std::string what = scenario.given || scenario.replay ? "the traffic" : "the jobs";
  if (scenario.training) what = "the training step";
  if (scenario.groups) what = fmt::format("{} of {}", name_of(scenario.collective), format_bytes(scenario.size));
  return fmt::format("{} on {} with {} ranks", what, point.text("name"), blueprint.chips);
}

std::vector<RowResult> run_point(const Point& point, const Setup& setup, const RunContext& context) {
  const auto start = std::chrono::steady_clock::now();
  const Blueprint& blueprint = setup.fabric.blueprint();
  const Scenario scenario = read_scenario(point, setup.system, blueprint);
  std::vector<RowResult> results;
  const auto fail = [&](const std::exception& error) {
    results = blank_results(scenario);
    for (RowResult& result : results) {
      result.status = error.what();
      result.simulation.choice = choose_algorithm(blueprint, setup.system.library, result.scenario, context.threads);
    }
  };
  try {
    results = point.count("trials") == 1 ? run_once(scenario, setup, context) : Trials(point, setup).run(context);
  } catch (const RunError& error) {
    fail(error);
  } catch (const InputError& error) {
    if (setup.refuses_past_limits) throw InputError("{}: {}", describe(point, scenario, blueprint), error.what());
    fail(error);
  }
  for (RowResult& result : results) {
    result.bound_s = result.status == status_ok ? bound_of(result, setup) : undefined;
    result.wall_s = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  return results;
}

}  // namespace podsim
