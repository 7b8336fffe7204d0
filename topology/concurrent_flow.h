// A bound on an all-to-all from the dual of its concurrent flow problem (Shahrokhi and Matula, 1990).
//
// Give the links any lengths. Each pair's bytes cross at least the pair's distance, so the time is at least the sum of
// the distances divided by the sum of each link's length times its rate. Good lengths come from routing everything by
// shortest paths, again and again, with lengths that grow exponentially with the mean load.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "topology/fabric.h"

namespace podsim {

/// Returns a time that no schedule can beat if each member of each group sends one byte to each other. Every node
/// counts as forwarding, at nominal rates less what faults take for the whole run. Each round costs a shortest-path
/// search from each member. Returns 0 if a group is cut apart.
double exchange_bound_s(const Fabric& fabric, std::span<const std::vector<Chip>> groups, std::uint32_t rounds);

}  // namespace podsim
