// Finds the scale-up domains of an imported graph, and checks that every pair of its chips has a route.
#pragma once

#include "topology/imported/imported_graph.h"

namespace podsim {

/// Sets the graph's `domain_chips`. Domains must be equal runs of consecutive chips, with scale-up routes within each
/// and scale-out routes between them. If they are not, it adds a warning and makes all the draft's links scale-out.
/// Throws an InputError if two chips then have no route.
void settle_domains(GraphDraft& draft, ImportedGraph& graph);

}  // namespace podsim
