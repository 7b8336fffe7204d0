// A sweep over a communicator. Every process reads the study itself, so only row numbers and results travel. The leader
// deals each worker a point and then one for each that it asks for, from a thread of its own, and runs points itself
// too.
#pragma once

#include <functional>
#include <string>

#include "sweep/distributed/communicator.h"
#include "sweep/run.h"
#include "sweep/store/point_result.h"

namespace podsim {

/// `study` is its identity. `own` is the leader's share, and `keep` receives what the workers finish.
void lead_sweep(Communicator& communicator, const std::string& study, const Sweep& sweep, SweepRun& run, SweepShare own,
                const std::function<void(PointResult)>& keep);

void serve_sweep(Communicator& communicator, const std::string& study, const Sweep& sweep, const RunOptions& options,
                 Harvester& harvester);

}  // namespace podsim
