#include "workloads/training/step.h"

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <utility>

#include "core/error.h"
#include "core/limits.h"
#include "workloads/training/schedule.h"

namespace podsim::training {
namespace {

/// The names that timelines give to idle intervals, by Activity.
constexpr std::array<std::string_view, activities> idle_names{
    "", "exposed tensor", "exposed context", "exposed expert", "exposed pipeline", "exposed data", "bubble"};

/// A pipeline is simulated for 2, 3, 6, 12 ... rounds of `pp` micro-batches, within these two limits.
constexpr std::uint64_t most_rounds = 48;
constexpr std::uint64_t most_forward_passes = 32'768;

/// Two paces count as equal if their relative difference is at most this.
constexpr double agreement = 1e-4;

/// The looser tolerance that applies while the busiest stage sets the pace: the other stages may still gain or lose
/// this share of the added time.
constexpr double drift = 4e-3;

/// Adds one pipeline stage's time, times `weight`, to the run's split by activity. If `idle_template` is not null, a
/// copy of it is added to the program for each idle interval.
void account_time(const std::vector<Wait>& waits, const Stage* idle_template, double weight, StepRun& run) {
  double now_s = 0;
  run.busy_s.push_back(0);
  const auto spend = [&](double until_s, Activity activity) {
    if (until_s <= now_s) return;
    const auto index = static_cast<std::size_t>(activity);
    run.split.seconds.at(index) += weight * (until_s - now_s);
    if (activity < Activity::pipeline) run.busy_s.back() += until_s - now_s;
    if (idle_template != nullptr && activity != Activity::compute) {
      Stage& idle = run.program.stages[run.program.add(*idle_template)];
      idle.name = idle_names.at(index);
      idle.wait = {std::llround(std::min(until_s - now_s, limits::simulated_seconds) * 1e12)};
      run.outcome.stages.push_back({now_s, until_s});
    }
    now_s = until_s;
  };
  std::vector<double>& wait_ends_s = run.wait_ends_s.emplace_back();
  wait_ends_s.reserve(waits.size());
  for (const Wait& wait : waits) {
    spend(run.outcome.stages[wait.stage].end_s, wait.activity);
    wait_ends_s.push_back(now_s);
  }
  spend(run.outcome.time_s, Activity::bubble);
}

/// Leaves only the bubble that a free network would have, and books the rest to the kinds of communication. The
/// collectives within layers lengthen the bubble as much as they lengthen the passes. What remains is waiting for other
/// stages' sends and gradients.
void book_network_bubble(double free_step_s, TimeByActivity& split) {
  const auto of = [&](Activity activity) -> double& { return split.seconds.at(static_cast<std::size_t>(activity)); };
  const auto book = [&](std::initializer_list<Activity> kinds, double seconds) {
    double exposed_s = 0;
    for (const Activity kind : kinds) exposed_s += of(kind);
    if (exposed_s == 0) return;
    for (const Activity kind : kinds) of(kind) += seconds * of(kind) / exposed_s;
    of(Activity::bubble) -= seconds;
  };
  const double free_s = std::max(0.0, free_step_s - of(Activity::compute));
  const auto excess_s = [&] { return std::max(0.0, of(Activity::bubble) - free_s); };
  using enum Activity;
  const double in_layers_s = of(tensor) + of(context) + of(expert);
  book({tensor, context, expert}, std::min(excess_s(), free_s * in_layers_s / of(compute)));
  book({pipeline, data}, excess_s());
  book({tensor, context, expert}, excess_s());
}

/// Simulates every micro-batch of `step`, without extrapolation.
StepRun simulate_in_full(const Fabric& fabric, const Step& step, ExchangePrograms& exchanges,
                         const EngineOptions& options, Shortcuts shortcuts) {
  ensure(shortcuts.reuses_streams || !shortcuts.merges_tasks, "a joined stage needs its StageRepeat");
  StepProgram built = build_step(step, exchanges, {shortcuts.merges_tasks, shortcuts.reuses_streams, options.detail});
  Outcome outcome = run_flow_engine(fabric, built.graph, options);
  StepRun run{std::move(built.program), std::move(outcome), {.simulated_micro_batches = step.plan.micro_batches}};
  for (std::uint32_t stage = 0; stage < step.plan.pp; ++stage)
    account_time(built.waits[stage], options.detail ? &exchanges.delay_of(stage) : nullptr, 1.0 / step.plan.pp, run);
  book_network_bubble(built.free_network_s, run.split);
  if (!options.detail) run.outcome.stages = std::vector<StageTime>();
  return run;
}

/// The time that each further micro-batch adds, measured between a run and a longer one.
struct Pace {
  double step_s = 0;     // added to the step
  double busiest_s = 0;  // added to the busiest stage's own work; if step_s is less, that stage still has slack
};

double micro_batches_between(const StepRun& shorter, const StepRun& run) {
  return static_cast<double>(run.split.simulated_micro_batches - shorter.split.simulated_micro_batches);
}

Pace pace_between(const StepRun& shorter, const StepRun& run) {
  const double added = micro_batches_between(shorter, run);
  Pace pace{(run.outcome.time_s - shorter.outcome.time_s) / added};
  for (std::size_t stage = 0; stage < run.busy_s.size(); ++stage)
    pace.busiest_s = std::max(pace.busiest_s, (run.busy_s[stage] - shorter.busy_s[stage]) / added);
  return pace;
}

/// Returns whether the last round of every stage repeats that of the shorter run, only later. If it does not, some
/// stage is still using up slack.
bool ends_alike(const StepRun& shorter, const StepRun& run, double tolerance) {
  const double later_s = run.outcome.time_s - shorter.outcome.time_s;
  const double rounds = micro_batches_between(shorter, run) / static_cast<double>(run.wait_ends_s.size());
  return std::ranges::equal(shorter.wait_ends_s, run.wait_ends_s, [&](const auto& few, const auto& many) {
    const std::ptrdiff_t round = std::llround(static_cast<double>(many.size() - few.size()) / rounds);
    return std::equal(few.end() - round, few.end(), many.end() - round, [&](double early_s, double late_s) {
      return std::abs(late_s - early_s - later_s) <= tolerance * later_s;
    });
  });
}

/// Returns whether the pace is steady enough to extrapolate. Where traffic contends, no two rounds need be alike, so a
/// pace that equals the one before also counts.
bool has_settled(const StepRun& shorter, const StepRun& run, double pace_before_s) {
  const Pace pace = pace_between(shorter, run);
  if (pace.step_s < (1 - agreement) * pace.busiest_s) return false;
  const double tolerance = pace.step_s <= (1 + agreement) * pace.busiest_s ? drift : agreement;
  return ends_alike(shorter, run, tolerance) || std::abs(pace.step_s - pace_before_s) <= agreement * pace.step_s;
}

/// Returns the number of micro-batches in each run to try. Each number has the same remainder modulo `pp` as the
/// step's, and the last may be the whole step.
std::vector<std::uint64_t> trial_lengths(const Plan& plan) {
  const std::uint64_t all = plan.micro_batches;
  const std::uint64_t steady = shortened(plan).micro_batches;
  if (is_simulated_whole(plan)) return {all};
  if (plan.pp == 1) return {steady, steady + 1};  // nothing has to settle
  std::vector<std::uint64_t> lengths{steady, steady + plan.pp};
  for (std::uint64_t rounds = 6; rounds <= most_rounds && lengths.back() < all; rounds *= 2) {
    const std::uint64_t length = rounds * plan.pp + all % plan.pp;
    if (length * plan.chunks() > most_forward_passes) break;
    lengths.push_back(std::min(length, all));
  }
  return lengths;
}

/// Extends `run` to `micro_batches`, at its pace since `shorter`, or at its busiest stage's pace if that is slower.
void extrapolate(const StepRun& shorter, std::uint64_t micro_batches, StepRun& run) {
  const auto further = static_cast<double>(micro_batches - run.split.simulated_micro_batches);
  const double periods = further / micro_batches_between(shorter, run);
  const double least_s = run.outcome.time_s + further * pace_between(shorter, run).busiest_s;
  const auto extend = [&](const auto& from, auto& to) {
    for (std::size_t index = 0; index < to.size(); ++index)
      to[index] += periods * std::max(0.0, to[index] - from[index]);
  };
  const double period_s = run.outcome.time_s - shorter.outcome.time_s;
  // A one-off wait may be shorter in the longer run. It is held constant, and the other waits' growth is scaled to fit.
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
  if (least_s > run.outcome.time_s * (1 + 1e-9)) {
    run.split.seconds.at(static_cast<std::size_t>(Activity::bubble)) += least_s - run.outcome.time_s;
    run.outcome.time_s = least_s;
  }
  Detail& detail = run.outcome.detail;
  extend(shorter.outcome.detail.link_bytes, detail.link_bytes);
  extend(shorter.outcome.detail.link_busy_s, detail.link_busy_s);
  for (double& finish_s : detail.finish_s) finish_s += run.outcome.time_s - detail.duration_s;
  detail.duration_s = run.outcome.time_s;
}

}  // namespace

bool is_simulated_whole(const Plan& plan) { return plan.micro_batches <= 2 * shortened(plan).micro_batches + plan.pp; }

StepRun run_step(const Fabric& fabric, Step step, ExchangePrograms& exchanges, const EngineOptions& options,
                 Shortcuts shortcuts) {
  if (!shortcuts.extrapolates || !fabric.changes().empty())
    return simulate_in_full(fabric, step, exchanges, options, shortcuts);

  const std::uint64_t all = step.plan.micro_batches;
  const std::vector<std::uint64_t> lengths = trial_lengths(step.plan);
  StepRun shorter;
  StepRun run;
  double pace_s = 0;
  for (std::size_t trial = 0; trial < lengths.size(); ++trial) {
    EngineOptions part = options;
    if (options.progress) {
      part.progress = [&](double share) {
        options.progress((static_cast<double>(trial) + share) / static_cast<double>(lengths.size()));
      };
    }
    shorter = std::move(run);
    shorter.program = {};
    step.plan.micro_batches = lengths[trial];
    run = simulate_in_full(fabric, step, exchanges, part, shortcuts);
    run.outcome.events += shorter.outcome.events;
    if (trial == 0) continue;
    if (has_settled(shorter, run, pace_s)) break;
    pace_s = pace_between(shorter, run).step_s;
  }
  if (run.split.simulated_micro_batches < all) extrapolate(shorter, all, run);
  return run;
}

}  // namespace podsim::training
