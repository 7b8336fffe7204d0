// Whether a graph's scale-up links make domains as a generator's do, and whether every pair of chips has a route.
#pragma once

#include "topology/imported/imported_graph.h"

namespace podsim {

/// Sets the graph's `domain_chips`. If the draft's two networks do not give equal runs of chips that each serve their
/// own pairs, it warns and makes them one. Throws an InputError if two chips then have no route.
void settle_domains(GraphDraft& draft, ImportedGraph& graph);

}  // namespace podsim
