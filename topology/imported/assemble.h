// Turns what a reader found in a graph file into an ImportedGraph: numbers the nodes, finds the domains, merges
// parallel cables and names the kinds of link.
#pragma once

#include "topology/imported/imported_graph.h"

namespace podsim {

/// Throws an InputError if the graph has no chips or is past a limit. The message does not
/// name the file.
ImportedGraph assemble_graph(GraphDraft draft);

}  // namespace podsim
