#include "training/step.h"

#include <algorithm>

#include "core/error.h"
#include "training/schedule.h"

namespace podsim::training {
namespace {

constexpr std::array<std::string_view, activities> idle_names{
    "", "exposed tensor", "exposed context", "exposed expert", "exposed pipeline", "exposed data", "bubble"};

/// Shares out the time of one pipeline stage.
void account(const std::vector<Wait>& waits, const Stage* marker, double weight, StepRun& run) {
  double now_s = 0;
  const auto spend = [&](double until_s, Activity activity) {
    if (until_s <= now_s) return;
    const auto index = static_cast<std::size_t>(activity);
    run.split.seconds.at(index) += weight * (until_s - now_s);
    if (marker != nullptr && activity != Activity::compute) {
      run.program.stages[run.program.add(*marker)].name = idle_names.at(index);
      run.outcome.stages.push_back({now_s, until_s});
    }
    now_s = until_s;
  };
  for (const Wait& wait : waits) spend(run.outcome.stages[wait.stage].end_s, wait.activity);
  spend(run.outcome.time_s, Activity::bubble);
}

StepRun run_whole(const Fabric& fabric, const Step& step, Traffic& traffic, const EngineOptions& options,
                  Shortcuts shortcuts) {
  ensure(shortcuts.reuses_streams || !shortcuts.joins, "a joined stage needs its recurrence");
  StepProgram built = build_step(step, traffic, shortcuts.joins);
  Outcome outcome = shortcuts.reuses_streams ? run_flow_engine(fabric, built.program, built.recurrences, options)
                                             : run_flow_engine(fabric, built.program, options);
  StepRun run{std::move(built.program), std::move(outcome), {.simulated_micro_batches = step.plan.micro_batches}};
  for (std::uint32_t stage = 0; stage < step.plan.pp; ++stage)
    account(built.waits[stage], options.detail ? &traffic.delay_of(stage) : nullptr, 1.0 / step.plan.pp, run);
  return run;
}

/// Goes on past `run` by that many times its difference from `shorter`.
void extrapolate(const StepRun& shorter, double periods, StepRun& run) {
  const auto extend = [&](const auto& from, auto& to) {
    for (std::size_t index = 0; index < to.size(); ++index)
      to[index] += periods * std::max(0.0, to[index] - from[index]);
  };
  const double period_s = run.outcome.time_s - shorter.outcome.time_s;
  // A wait that happens once may be shorter in the longer step. It must not go on shrinking, so the others make room.
  std::array<double, activities> growth{};
  double idle_growth = 0;
  for (std::size_t index = 0; index < activities; ++index) {
    growth.at(index) = std::max(0.0, run.split.seconds.at(index) - shorter.split.seconds.at(index));
    if (index > 0) idle_growth += growth.at(index);
  }
  const double idle_share = idle_growth > 0 ? std::clamp((period_s - growth[0]) / idle_growth, 0.0, 1.0) : 0;
  for (std::size_t index = 0; index < activities; ++index) {
    const double more_s = periods * growth.at(index) * (index == 0 ? 1 : idle_share);
    run.split.seconds.at(index) += more_s;
    run.outcome.time_s += more_s;
  }
  Detail& detail = run.outcome.detail;
  extend(shorter.outcome.detail.link_bytes, detail.link_bytes);
  extend(shorter.outcome.detail.link_busy_s, detail.link_busy_s);
  for (double& finish_s : detail.finish_s) finish_s += run.outcome.time_s - detail.length_s;
  detail.length_s = run.outcome.time_s;
  run.outcome.events += shorter.outcome.events;
}

}  // namespace

StepRun run_step(const Fabric& fabric, Step step, Traffic& traffic, const EngineOptions& options, Shortcuts shortcuts) {
  const std::uint64_t all = step.plan.micro_batches;
  const std::uint64_t steady = shortened(step.plan).micro_batches;
  const std::uint64_t longer = steady + step.plan.pp;
  if (!shortcuts.extrapolates || !fabric.changes().empty() || all <= steady + longer)
    return run_whole(fabric, step, traffic, options, shortcuts);

  const auto run_half = [&](std::uint64_t micro_batches, double done) {
    EngineOptions half = options;
    if (options.progress) half.progress = [&](double share) { options.progress(done + share / 2); };
    step.plan.micro_batches = micro_batches;
    return run_whole(fabric, step, traffic, half, shortcuts);
  };
  StepRun shorter = run_half(steady, 0);
  shorter.program = {};
  StepRun run = run_half(longer, 0.5);
  extrapolate(shorter, static_cast<double>(all - longer) / step.plan.pp, run);
  return run;
}

}  // namespace podsim::training
