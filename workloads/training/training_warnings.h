// What the rows of a finished training sweep give cause to warn of.
#pragma once

#include "workloads/workload_kind.h"

namespace podsim::training {

/// Warns of layouts that overflow memory or straddle domains, of flags that changed nothing, and of a measured step or
/// a failure rate that looks like a slip.
void warn_of_training_rows(const FinishedSweep& sweep);

}  // namespace podsim::training
