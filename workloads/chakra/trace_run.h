// Runs a trace on a fabric, with each collective and message as the system's library would run it.
#pragma once

#include <string>
#include <vector>

#include "collectives/lower_bound.h"
#include "library/collective_library.h"
#include "workloads/chakra/placed_trace.h"
#include "workloads/chakra/trace_program.h"
#include "workloads/run_settings.h"

namespace podsim::chakra {

/// A trace's run on the flow engine.
struct TraceForecast {
  Simulation simulation;
  std::vector<EventStages> event_stages;  // which stages of the simulation's program run which event
  std::string algorithms;                 // all that the library chose, joined by '+'
  std::string protocols;                  // likewise
};

TraceForecast forecast_trace(const Fabric& fabric, CollectiveLibrary& library, const PlacedTrace& placed,
                             const RunSettings& settings, const RunContext& context);

/// Returns a lower bound on the trace's time, with every collective and message at its own lower bound.
double trace_bound_s(const PlacedTrace& placed, const LowerBound& bound);

}  // namespace podsim::chakra
