// Questions about a pod of optically switched cubes, each answered as a table. docs/ocs.md describes the columns.
// In each, `systems` is `Study::systems`.
#pragma once

#include <vector>

#include "core/table.h"
#include "settings/entries.h"
#include "sweep/run_options.h"

namespace podsim {

/// Returns the usable share of the pod, with OCS and with static wiring, for each system, slice size and host
/// availability.
Table goodput_table(const std::vector<Settings>& systems);

/// Returns every shape and twist for each rank count, best first. Without a mix the rows are those of `podsim run`
/// or `podsim train`. With one, each shape has a row for the whole mix.
Table search_shapes(const std::vector<Settings>& systems, const std::vector<Entry>& mix, const RunOptions& options);

/// Compares a job that reshapes its slice between phases with the best fixed shape. Returns one row for each phase, and
/// a last for the whole job.
Table schedule_job(const std::vector<Settings>& systems, const std::vector<JobPhase>& phases,
                   const RunOptions& options);

}  // namespace podsim
