#pragma once

#include "collectives/program.h"
#include "topology/fabric.h"

namespace podsim {

/// A time that the flow engine cannot beat, from the least latency of each round and from what one member or one ring
/// of each stage must send. It adds up no loads, so it costs little beside a run.
double pruning_bound_s(const Fabric& fabric, const Program& program);

}  // namespace podsim
