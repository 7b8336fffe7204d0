// One scenario on one fabric: choose the algorithm, fold if possible, and run an engine.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "engine/outcome.h"
#include "topology/fabric.h"
#include "workloads/scenario.h"

namespace podsim {

namespace training {
struct Split;
}

struct Replayed;

struct RunContext {
  std::optional<int> threads;  // if absent, as many as help
  bool detail = false;
  Progress progress;
};

struct Simulation {
  Choice choice;  // of nothing, unless it is of one collective
  std::uint32_t fold = 1;
  Outcome outcome;
  std::shared_ptr<const Program> program;

  /// By job, its choice and the stage after its last.
  std::vector<std::pair<Choice, StageId>> jobs;

  std::shared_ptr<const training::Split> split;  // of a training step
  std::shared_ptr<Replayed> replayed;
};

int available_threads();

EngineOptions flow_options(const Scenario& scenario, const RunContext& context);

/// The flow engine's fastest candidate on the fabric as it was designed, without its faults.
Choice choose_algorithm(Blueprint blueprint, const LibraryParameters& library, Scenario scenario,
                        std::optional<int> threads);

/// What a collective runs as, with that choice.
Program program_of(const Choice& choice, const LibraryParameters& library, const Scenario& scenario);

/// The flow engine's run of that algorithm, whichever engine the scenario names.
Simulation forecast(const Fabric& fabric, const LibraryParameters& library, const Scenario& scenario,
                    const RunContext& context);

/// What a forecast shows that the scenario would pass, if anything.
std::optional<std::string> limit_passed(const Scenario& scenario, const Outcome& forecast);

/// Throws an InputError past a limit, and a RunError if the network stalls.
Simulation simulate(const Fabric& fabric, const LibraryParameters& library, const Scenario& scenario,
                    const RunContext& context);

}  // namespace podsim
