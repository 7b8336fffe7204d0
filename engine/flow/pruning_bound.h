// A cheap lower bound on the flow engine's time, so that a search can skip the programs that cannot win.
#pragma once

#include "collectives/program.h"
#include "topology/fabric.h"

namespace podsim {

/// A time in seconds that the flow engine cannot beat with this program. It comes from the least latency of each round,
/// and from what one member or one ring of each stage must send. It adds up no link loads, so it costs far less than a
/// run.
double pruning_bound_s(const Fabric& fabric, const Program& program);

}  // namespace podsim
