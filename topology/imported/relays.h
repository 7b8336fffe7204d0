// Routes between two domains of an imported graph that its scale-out network does not join directly, as in rail-only
// and multi-plane networks. Such a route crosses a domain to a chip that has a way out, as NCCL's PXN does.
#pragma once

#include "topology/imported/imported_graph.h"
#include "topology/routing/shortest_paths.h"

namespace podsim {

/// A part of a route that stays within one tier.
struct RouteLeg {
  Tier tier;
  Chip end;
};

/// Returns the first leg of the route between two chips, given the paths of the healthy `scale_out` network. The route
/// crosses the sender's domain if that is enough, or else the receiver's, or else both. Throws an UnroutedPair error if
/// there is none.
RouteLeg first_leg(const ImportedGraph& graph, const ShortestPaths& scale_out, Chip from, Chip to);

}  // namespace podsim
