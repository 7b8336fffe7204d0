// A trace on a fabric, with each collective and message as the system's library would run it.
#pragma once

#include "workloads/chakra/replay.h"

namespace podsim {

Simulation forecast_trace(const Fabric& fabric, const LibraryParameters& library, const Scenario& scenario,
                          const RunContext& context);

/// With every collective and message at its own lower bound.
double trace_bound_s(const Replay& replay, const LibraryParameters& library, const Blueprint& blueprint,
                     const LowerBound& bound);

}  // namespace podsim
