// Builds a fabric from an imported graph. The graph's first chips are the ranks. Its other chips stay in the fabric,
// and still forward if the graph says so.
#pragma once

#include "topology/fabric.h"

namespace podsim {

/// Returns the blueprint for the requested ranks of an imported graph. Throws an InputError if the graph does not allow
/// that size.
Blueprint draw_graph_blueprint(const Hardware& hardware, const SizeRequest& request);

/// Returns the fabric of the blueprint's graph, without its faults.
Fabric wire_graph(const Blueprint& blueprint);

}  // namespace podsim
