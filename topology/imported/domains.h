// Finds the scale-up domains of an imported graph, and warns of pairs of its chips that have no route.
#pragma once

#include "topology/imported/imported_graph.h"

namespace podsim {

/// Sets the graph's `domain_chips` and `relay_hops`. Domains must be equal runs of consecutive chips, with scale-up
/// routes within each. If they are not, or if only routes that mix the tiers join them, it adds a warning and makes all
/// the draft's links scale-out.
void settle_domains(GraphDraft& draft, ImportedGraph& graph);

}  // namespace podsim
