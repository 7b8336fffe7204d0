// A given graph as a fabric. The first chips are the ranks; the others stay in it, and forward if they did.
#pragma once

#include "topology/fabric.h"

namespace podsim {

/// Throws an InputError if the hardware's graph cannot be had at that size.
Blueprint draw_graph_blueprint(const Hardware& hardware, const SizeRequest& request);

/// Without its faults.
Fabric wire_graph(const Blueprint& blueprint);

}  // namespace podsim
