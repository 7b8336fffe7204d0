// One scenario on one fabric: choose the algorithm, fold if possible, and run an engine.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "engine/outcome.h"
#include "study/scenario.h"
#include "topology/fabric.h"

namespace podsim {

struct Effort {
  std::optional<int> threads;  // if absent, as many as help
  bool detail = false;
  Progress progress;
};

struct Simulation {
  Choice choice;
  std::uint32_t fold = 1;
  Outcome outcome;
};

int available_threads();

/// The flow engine's fastest candidate on the fabric as it was designed, without its faults.
Choice choose_algorithm(Blueprint blueprint, const Library& library, const Scenario& scenario,
                        std::optional<int> threads);

/// The flow engine's run of that algorithm, whichever engine the scenario names.
Simulation forecast(const Fabric& fabric, const Library& library, const Scenario& scenario, const Effort& effort);

/// What a forecast shows that the scenario would pass, if anything.
std::optional<std::string> limit_passed(const Scenario& scenario, const Outcome& forecast);

/// Throws an InputError past a limit, and a RunError if the network stalls.
Simulation simulate(const Fabric& fabric, const Library& library, const Scenario& scenario, const Effort& effort);

}  // namespace podsim
