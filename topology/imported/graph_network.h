// The routes of one network of an imported graph, which are its shortest paths.
//
// A connection is either hashed, each queue pair afresh at each hop as ECMP does, or split at each hop in proportion to
// the links' rates, or to what each path can carry if the network adapts to faults. Other chips relay where the
// scale-out network has no route (relays.h). A packet moves to the next virtual channel at each hop, so routes of up to
// 64 hops cannot deadlock. An exchange costs its pairs' hops if it is hashed, and otherwise a pass over the links
// between forwarding nodes for each member.
#pragma once

#include <cstdint>
#include <memory>

#include "topology/fabric.h"

namespace podsim {

/// Returns the routes over the tier's links, in a fabric that is built from an imported graph.
/// Each connection is hashed as `queue_pairs` queue pairs, or split if that is 0.
std::shared_ptr<const Network> route_graph(const Fabric& fabric, Tier tier, std::uint32_t queue_pairs);

}  // namespace podsim
