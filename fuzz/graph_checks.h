// The checks that the fuzz targets for graph readers share.
#pragma once

#include "core/error.h"
#include "topology/imported/imported_graph.h"

namespace podsim {

/// Fails unless the graph has chips, and each link has a known kind and joins two different nodes of the graph.
inline void ensure_sound(const ImportedGraph& graph) {
  ensure(graph.chips() > 0 && graph.domain_chips > 0, "a graph has no chips");
  for (const ImportedGraph::Edge& link : graph.links) {
    ensure(link.one < graph.nodes() && link.other < graph.nodes() && link.one != link.other, "a link has a bad end");
    ensure(link.kind < graph.kinds.size(), "a link has no kind");
  }
}

}  // namespace podsim
