// Shares a sweep among the processes of mpirun or srun. Every process reads the study itself, so only row numbers and
// results travel. The leader deals each worker a point, and then another whenever the worker asks. It does so from a
// thread of its own, and runs points itself too.
#pragma once

#include <functional>
#include <string>

#include "sweep/distributed/communicator.h"
#include "sweep/run.h"
#include "sweep/store/point_result.h"

namespace podsim {

/// Runs the leader's part until the sweep is done. `identity` is the study's, `own` is the leader's share of the
/// points, and `keep` receives what the workers finish.
void lead_sweep(Communicator& communicator, const std::string& identity, const Sweep& sweep, SweepRun& run,
                SweepShare own, const std::function<void(PointResult)>& keep);

/// Runs a worker's part. Throws an InputError if the worker has read another study than the leader.
void serve_sweep(Communicator& communicator, const std::string& identity, const Sweep& sweep, const RunOptions& options,
                 PointResultMaker& result_maker);

}  // namespace podsim
