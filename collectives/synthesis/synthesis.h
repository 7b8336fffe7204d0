// Makes schedules for a fabric as it is, so that its busiest link has the least to carry. docs/optimal.md has the
// method.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "collectives/grouping.h"
#include "collectives/synthesis/schedule.h"
#include "core/progress.h"
#include "topology/fabric.h"

namespace podsim {

/// The schedules of all groups, which are made to run at once and have the same number of pieces.
struct JointSchedule {
  std::vector<Schedule> by_group;
  double busiest = 0;              // the busiest resource's nanoseconds for each byte of a share
  std::uint32_t longest_path = 0;  // in connections
};

/// Returns schedules with more and more pieces, each faster than the one before at large sizes. `send_rate` is how fast
/// a chip can feed all its links, or zero for no limit, and `seed` is that of ECMP's hashes. The result depends on
/// nothing else. Throws a RunError if dead links cut a group apart.
std::vector<JointSchedule> synthesize(const Fabric& fabric, Collective collective, const Grouping& grouping,
                                      Bandwidth send_rate, std::uint64_t seed, const Progress& progress);

/// Returns the one that suits a buffer of that size. A piece of few packets spends much of its time filling its path.
const JointSchedule& best_for(std::span<const JointSchedule> schedules, Bytes size, Bytes packet);

}  // namespace podsim
