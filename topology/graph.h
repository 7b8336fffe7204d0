// A fabric's graph, for code that runs Boost.Graph algorithms on it. A link's id is its edge index.
#pragma once

#include <boost/graph/compressed_sparse_row_graph.hpp>

#include "topology/link.h"

namespace podsim {

using Graph =
    boost::compressed_sparse_row_graph<boost::directedS, boost::no_property, Link, boost::no_property, Node, LinkId>;

/// Wraps the graph in a type that fabric.h can declare without including Boost's heavy header.
struct GraphStore {
  Graph graph;
};

}  // namespace podsim
