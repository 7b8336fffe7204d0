// Makes schedules for a fabric as it is, so that its busiest link has the least to carry. docs/optimal.md has the
// method.
#pragma once

#include <cstdint>
#include <vector>

#include "collectives/grouping.h"
#include "collectives/synthesis/schedule.h"
#include "core/progress.h"
#include "topology/fabric.h"

namespace podsim {

/// Returns a schedule for each group, made so that all run at once. They have the same number of pieces. `send_rate` is
/// how fast a chip can feed all its links, or zero for no limit, and `seed` is that of ECMP's hashes. The result
/// depends on nothing else. Throws a RunError if dead links cut a group apart.
std::vector<Schedule> synthesize(const Fabric& fabric, Collective collective, const Grouping& grouping,
                                 Bandwidth send_rate, std::uint64_t seed, const Progress& progress);

}  // namespace podsim
