// An evenly split exchange between domains, added up for one leaf at a time. A chip's leaf is the switch that all its
// links lead to. The paths to a leaf's chips differ only in their last hop, so the work grows with the chips times the
// leaves, and not with the pairs.
#pragma once

#include <span>
#include <vector>

#include "topology/routing/shortest_paths.h"

namespace podsim {

/// Adds the connections from the members of `team` (sorted) in other domains to each of the `destinations` (sorted)
/// that has a leaf and a route from all of them, and takes it out of `destinations`. Returns the longest path, without
/// a rate. `by_rate` is as in split_evenly.
Path add_exchange_by_leaves(const ShortestPaths& paths, const Fabric& fabric, std::span<const Chip> team, bool by_rate,
                            std::vector<Chip>& destinations, Load& load);

}  // namespace podsim
