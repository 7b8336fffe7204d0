#include "study/simulate.h"

#include <algorithm>

#include <omp.h>

#include "core/error.h"
#include "core/limits.h"
#include "engine/flow/flow_engine.h"
#include "engine/fold.h"
#include "engine/packet/packet_engine.h"

namespace podsim {
namespace {

/// Times this close count as equal.
constexpr double tie = 1 + 1e-9;

struct Candidate {
  Choice choice;
  Program program;
  double floor_s;
};

template <typename Engine>
Simulation run_on(const Fabric& fabric, const Candidate& candidate, const Scenario& scenario, const Engine& engine) {
  if (!scenario.may_fold || !can_fold(fabric, candidate.program)) {
    return {candidate.choice, 1, engine(fabric, candidate.program)};
  }
  Simulation simulation{candidate.choice, fabric.chips(), engine(fold(fabric), fold(candidate.program))};
  simulation.outcome.detail = unfold(simulation.outcome.detail, fabric);
  return simulation;
}

Candidate prepare(const Choice& choice, const Fabric& fabric, const Library& library, const Scenario& scenario) {
  Program program = build_program(choice, scenario.groups_for(*choice.algorithm, library), library, scenario.size);
  const double floor_s = latency_floor_s(fabric, program);
  return {choice, std::move(program), floor_s};
}

Simulation fastest(const Fabric& fabric, const Library& library, const Scenario& scenario, const Effort& effort) {
  std::vector<Candidate> candidates;
  candidates.reserve(scenario.candidates.size());
  for (const Choice& choice : scenario.candidates) candidates.push_back(prepare(choice, fabric, library, scenario));
  // In this order, a ring over a whole pod is mostly ruled out by its rounds alone.
  std::ranges::stable_sort(candidates, {}, &Candidate::floor_s);

  EngineOptions options{scenario.seed, effort.threads.value_or(available_threads()), effort.detail, {}};
  std::size_t tried = 0;
  if (effort.progress) {
    options.progress = [&](double share) {
      effort.progress((static_cast<double>(tried) + share) / static_cast<double>(candidates.size()));
    };
  }
  const auto engine = [&](const Fabric& on, const Program& program) { return run_flow_engine(on, program, options); };
  Simulation best;
  for (const Candidate& candidate : candidates) {
    if (best.choice.algorithm != nullptr && candidate.floor_s > best.outcome.time_s * tie) break;
    Simulation trial = run_on(fabric, candidate, scenario, engine);
    ++tried;
    if (best.choice.algorithm == nullptr || trial.outcome.time_s * tie < best.outcome.time_s ||
        (trial.outcome.time_s <= best.outcome.time_s * tie && trial.choice < best.choice)) {
      best = std::move(trial);
    }
  }
  return best;
}

}  // namespace

int available_threads() { return omp_get_max_threads(); }

Choice choose_algorithm(Blueprint blueprint, const Library& library, const Scenario& scenario,
                        std::optional<int> threads) {
  if (scenario.candidates.size() == 1) return scenario.candidates.front();
  blueprint.dead_links.clear();
  return fastest(build_fabric(blueprint), library, scenario, {threads}).choice;
}

Simulation forecast(const Fabric& fabric, const Library& library, const Scenario& scenario, const Effort& effort) {
  if (fabric.blueprint().dead_links.empty()) return fastest(fabric, library, scenario, effort);
  Scenario chosen = scenario;
  chosen.candidates = {choose_algorithm(fabric.blueprint(), library, scenario, effort.threads)};
  return fastest(fabric, library, chosen, effort);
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

Simulation simulate(const Fabric& fabric, const Library& library, const Scenario& scenario, const Effort& effort) {
  Simulation flow = forecast(fabric, library, scenario, scenario.packets ? Effort{effort.threads} : effort);
  if (const auto limit = limit_passed(scenario, flow.outcome)) throw InputError("{}", *limit);
  if (!scenario.packets) {
    flow.outcome.packet_hops = 0;
    return flow;
  }
  return run_on(
      fabric, prepare(flow.choice, fabric, library, scenario), scenario, [&](const Fabric& on, const Program& program) {
        const int threads = effort.threads.value_or(helpful_threads(on, flow.outcome, available_threads()));
        return run_packet_engine(on, program, flow.outcome, {scenario.seed, threads, effort.detail, effort.progress});
      });
}

}  // namespace podsim
