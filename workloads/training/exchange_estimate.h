// An optimistic time for an exchange, from the links' rates and the shape of its groups alone. It needs no fabric, so a
// search can rank every layout on every torus by it.
#pragma once

#include "workloads/training/axis_order.h"
#include "workloads/training/roofline.h"

namespace podsim::training {

/// Returns the time of one of the job's exchanges, with all groups of its kind running at once. An imported graph has
/// no rates to go by, and gives zero.
double estimated_exchange_s(const Exchange& exchange, const TrainingJob& job, const Blueprint& blueprint,
                            const AxisOrder& order);

}  // namespace podsim::training
