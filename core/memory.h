// How much memory this process may use.
#pragma once

#include "core/units.h"

namespace podsim {

/// The least of the machine's memory, the process's limits (`ulimit -v` and `-d`), and those of its control groups
/// (version 2), by which Slurm and containers limit a job.
Bytes memory_limit();

}  // namespace podsim
