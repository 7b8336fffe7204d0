// One network of a given graph, routed by shortest paths.
//
// A connection is either hashed, each queue pair afresh at each hop as ECMP does, or split evenly at each hop. A packet
// takes the next lane at each hop, so routes of up to 64 hops cannot deadlock. An exchange costs its pairs' hops if it
// is hashed, and otherwise a pass over the links between forwarding nodes for each member.
#pragma once

#include <memory>
#include <vector>

#include "topology/network.h"
#include "topology/routing/route_search.h"

namespace podsim {

/// With no queue pairs, connections are split. `forwards` is by node.
std::shared_ptr<const Network> route_over(std::vector<Arc> arcs, std::vector<bool> forwards, std::uint32_t chips,
                                          std::uint32_t queue_pairs);

}  // namespace podsim
