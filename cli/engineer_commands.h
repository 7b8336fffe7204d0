// The commands of `podsim ocs` that choose a direct-connect network's circuits.
#pragma once

#include "cli/console.h"
#include "cli/invocation.h"
#include "sweep/study_loader.h"

namespace podsim {

int ocs_engineer_command(const Invocation& invocation, Console& console);

/// Returns whether a job of `ocs schedule` changes the circuits between blocks, rather than the shape of a slice.
bool rewires_blocks(const Study& study);

/// Runs `ocs schedule` for such a job, and returns the exit status.
int print_rewiring(const Study& study, const RunOptions& options, Console& console);

}  // namespace podsim
