// Pairs what the ranks recorded apart. A rank's order is that of its dependencies, and then of its ids. In that order,
// the k-th collective of a group meets the k-th of each member, and sends meet receives by source, destination and tag.
#pragma once

#include "workloads/chakra/trace.h"

namespace podsim::chakra {

/// Fills in the collectives and each node's match. Throws an InputError, which names the rank and the node, unless
/// every node has its partners and the whole can finish.
void match_ranks(Trace& trace);

}  // namespace podsim::chakra
