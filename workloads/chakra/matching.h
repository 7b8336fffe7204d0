// Matches the communication that each rank of a trace recorded separately. A rank's nodes are ordered by their
// dependencies, and then by id. In that order, each member's k-th collective in a group belongs to the same call, and
// sends pair with receives of the same source, destination and tag.
#pragma once

#include "workloads/chakra/trace.h"

namespace podsim::chakra {

/// Fills in Trace::collectives and each TraceNode::match. Throws an InputError, which names the rank and the node, if a
/// node lacks its partners or the ranks deadlock.
void match_ranks(Trace& trace);

}  // namespace podsim::chakra
