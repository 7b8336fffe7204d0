// Maximum flows and minimum cuts of a directed graph, by Boost.Graph's push-relabel.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <boost/graph/compressed_sparse_row_graph.hpp>

#include "topology/link.h"

namespace podsim {

class FlowNetwork {
 public:
  struct Edge {
    Node from;
    Node to;
    double capacity;
  };

  /// The sum of the capacities must be above zero. It sets the unit that each is rounded up to.
  FlowNetwork(Node nodes, std::span<const Edge> edges);

  /// Lowers the capacity of one of the constructor's edges.
  void set_capacity(std::size_t edge, double capacity);

  double maximum_flow(Node source, Node sink);

  /// Returns, by node, whether it is on the source's side of a minimum cut of the last maximum flow.
  std::vector<bool> source_side(Node source) const;

 private:
  /// An edge's property is twice its number, or that plus one for its reverse.
  using Arcs = boost::compressed_sparse_row_graph<boost::directedS, boost::no_property, std::size_t>;

  Arcs graph_;
  std::vector<Arcs::edge_descriptor> arcs_;      // by property
  std::vector<Arcs::edge_descriptor> reverses_;  // by edge index, as are the next two
  std::vector<std::int64_t> capacities_;
  std::vector<std::int64_t> residuals_;
  double scale_ = 1;
};

}  // namespace podsim
