#include "workloads/simulate.h"

#include <algorithm>

#include <omp.h>

#include "core/error.h"
#include "core/limits.h"
#include "engine/flow/flow_engine.h"
#include "engine/flow/pruning_bound.h"
#include "engine/fold.h"
#include "engine/packet/packet_engine.h"
#include "topology/builder/builder.h"
#include "workloads/chakra/replay.h"
#include "workloads/training/training.h"

namespace podsim {
namespace {

/// Times this close count as equal.
constexpr double tie = 1 + 1e-9;

struct Candidate {
  Simulation simulation;
  double floor_s;
};

/// Fills in the outcome of its program.
template <typename Engine>
Simulation run_on(const Fabric& fabric, Simulation simulation, const Scenario& scenario, const Engine& engine) {
  const Program& program = *simulation.program;
  if (!scenario.may_fold || !can_fold(fabric, program)) {
    simulation.outcome = engine(fabric, program);
    return simulation;
  }
  simulation.fold = fabric.chips();
  simulation.outcome = engine(fold(fabric), fold(program));
  simulation.outcome.detail = unfold(simulation.outcome.detail, fabric);
  return simulation;
}

Candidate prepare(const Choice& choice, const Fabric& fabric, const LibraryParameters& library,
                  const Scenario& scenario) {
  auto program = std::make_shared<const Program>(program_of(choice, library, scenario));
  const double floor_s = pruning_bound_s(fabric, *program);
  return {{.choice = choice, .program = std::move(program)}, floor_s};
}

Simulation fastest(const Fabric& fabric, const LibraryParameters& library, const Scenario& scenario,
                   const RunContext& context) {
  std::vector<Candidate> candidates;
  candidates.reserve(scenario.candidates.size());
  for (const Choice& choice : scenario.candidates) candidates.push_back(prepare(choice, fabric, library, scenario));
  // In this order, most that are far slower than the best are never run.
  std::ranges::stable_sort(candidates, {}, &Candidate::floor_s);

  EngineOptions options = flow_options(scenario, context);
  std::size_t tried = 0;
  if (context.progress) {
    options.progress = [&](double share) {
      context.progress((static_cast<double>(tried) + share) / static_cast<double>(candidates.size()));
    };
  }
  const auto engine = [&](const Fabric& on, const Program& program) { return run_flow_engine(on, program, options); };
  Simulation best;
  for (const Candidate& candidate : candidates) {
    if (best.choice.algorithm != nullptr && candidate.floor_s > best.outcome.time_s * tie) break;
    Simulation trial = run_on(fabric, candidate.simulation, scenario, engine);
    ++tried;
    if (best.choice.algorithm == nullptr || trial.outcome.time_s * tie < best.outcome.time_s ||
        (trial.outcome.time_s <= best.outcome.time_s * tie && trial.choice < best.choice)) {
      best = std::move(trial);
    }
  }
  return best;
}

/// Each job chooses as if it were alone, and begins with a delay until its start.
Simulation join_jobs(const Fabric& fabric, const LibraryParameters& library, const Scenario& scenario,
                     std::optional<int> threads) {
  Simulation simulation;
  Program program{.late = scenario.late};
  for (const Job& job : scenario.jobs) {
    const Choice choice = choose_algorithm(fabric.blueprint(), library, job.scenario, threads);
    const Program once = program_of(choice, library, job.scenario);
    std::vector<StageId> last{program.add(delay_stage(job.chips, job.start))};
    for (std::uint32_t repeat = 0; repeat < job.repeats; ++repeat) last = program.append(once, last);
    simulation.jobs.emplace_back(choice, static_cast<StageId>(program.stages.size()));
  }
  simulation.program = std::make_shared<const Program>(std::move(program));
  return simulation;
}

}  // namespace

int available_threads() { return omp_get_max_threads(); }

EngineOptions flow_options(const Scenario& scenario, const RunContext& context) {
  return {scenario.seed, context.threads.value_or(available_threads()), context.detail, context.progress};
}

Program program_of(const Choice& choice, const LibraryParameters& library, const Scenario& scenario) {
  Program program = build_program(choice, scenario.groups_for(*choice.algorithm, library), library, scenario.size);
  if (scenario.pieces) make_uneven(program, scenario.pieces, choice.protocol);
  program.late = scenario.late;
  return program;
}

Choice choose_algorithm(Blueprint blueprint, const LibraryParameters& library, Scenario scenario,
                        std::optional<int> threads) {
  if (scenario.candidates.size() < 2) return scenario.candidates.empty() ? Choice{} : scenario.candidates.front();
  blueprint.faults.clear();
  scenario.late.clear();
  return fastest(build_fabric(blueprint), library, scenario, {threads}).choice;
}

Simulation forecast(const Fabric& fabric, const LibraryParameters& library, const Scenario& scenario,
                    const RunContext& context) {
  if (scenario.replay) return forecast_replay(fabric, library, scenario, context);
  if (scenario.training) return simulate_training(fabric, library, scenario, context);
  if (scenario.candidates.empty()) {
    Simulation simulation =
        scenario.given ? Simulation{.program = scenario.given} : join_jobs(fabric, library, scenario, context.threads);
    simulation.outcome = run_flow_engine(fabric, *simulation.program, flow_options(scenario, context));
    return simulation;
  }
  if (fabric.blueprint().faults.empty() && scenario.late.empty()) return fastest(fabric, library, scenario, context);
  Scenario chosen = scenario;
  chosen.candidates = {choose_algorithm(fabric.blueprint(), library, scenario, context.threads)};
  return fastest(fabric, library, chosen, context);
}

std::optional<std::string> limit_passed(const Scenario& scenario, const Outcome& forecast) {
  if (forecast.time_s > limits::simulated_seconds) {
    return fmt::format("this would take {:.4g} days, past the limit of 100 days of simulated time",
                       forecast.time_s / 86'400);
  }
  const double events = forecast.packet_hops * events_per_packet_hop;
  if (scenario.packets && events > static_cast<double>(scenario.max_events)) {
    return fmt::format(
        "the packet engine would need about {:.2g} events, past --max-events {:g}; use the flow engine (--engine "
        "flow) or a smaller size, or raise the limit",
        events, static_cast<double>(scenario.max_events));
  }
  return std::nullopt;
}

Simulation simulate(const Fabric& fabric, const LibraryParameters& library, const Scenario& scenario,
                    const RunContext& context) {
  Simulation flow = forecast(fabric, library, scenario, scenario.packets ? RunContext{context.threads} : context);
  if (const auto limit = limit_passed(scenario, flow.outcome)) throw InputError("{}", *limit);
  if (!scenario.packets) {
    flow.outcome.packet_hops = 0;
    return flow;
  }
  const Outcome expected = std::move(flow.outcome);
  return run_on(fabric, std::move(flow), scenario, [&](const Fabric& on, const Program& program) {
    const int threads = context.threads.value_or(helpful_threads(on, expected, available_threads()));
    return run_packet_engine(
        on, program, expected,
        {scenario.seed, threads, context.detail, context.progress, static_cast<double>(scenario.max_events)});
  });
}

}  // namespace podsim
