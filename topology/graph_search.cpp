#include "topology/graph_search.h"

#include <algorithm>

#include <boost/graph/breadth_first_search.hpp>
#include <boost/graph/connected_components.hpp>
#include <boost/graph/depth_first_search.hpp>
#include <boost/graph/filtered_graph.hpp>

#include "topology/graph.h"

namespace podsim {
namespace {

struct EdgeFilter {
  const LinkFilter* may_take = nullptr;

  bool operator()(const Graph::edge_descriptor& edge) const { return (*may_take)(edge.idx); }
};

using FilteredGraph = boost::filtered_graph<Graph, EdgeFilter>;

/// Holds each undirected edge once in each direction, with its index as the property.
using EdgeGraph = boost::compressed_sparse_row_graph<boost::directedS, boost::no_property, std::uint32_t,
                                                     boost::no_property, Node, LinkId>;

/// What a depth-first search has learnt about the subtrees of its nodes.
struct BridgeSearch {
  struct Subtree {
    Node parent = 0;
    std::uint32_t entered_by = unreachable;  // the edge from the parent
    std::uint32_t low_point = 0;             // the least preorder number that any other edge leads to from the subtree
  };

  Bridges bridges;
  std::vector<Subtree> subtrees;  // indexed by their roots
  std::uint32_t discovered = 0;
};

struct BridgeVisitor : boost::default_dfs_visitor {
  BridgeSearch* search;

  void discover_vertex(Node node, const EdgeGraph& /*graph*/) const {
    search->subtrees[node].low_point = search->bridges.preorder[node] = search->discovered++;
  }

  void tree_edge(EdgeGraph::edge_descriptor edge, const EdgeGraph& graph) const {
    search->subtrees[boost::target(edge, graph)] = {boost::source(edge, graph), graph[edge]};
  }

  void back_edge(EdgeGraph::edge_descriptor edge, const EdgeGraph& graph) const {
    BridgeSearch::Subtree& subtree = search->subtrees[boost::source(edge, graph)];
    if (graph[edge] == subtree.entered_by) return;
    subtree.low_point = std::min(subtree.low_point, search->bridges.preorder[boost::target(edge, graph)]);
  }

  void finish_vertex(Node node, const EdgeGraph& /*graph*/) const {
    const BridgeSearch::Subtree& subtree = search->subtrees[node];
    if (node != 0 && subtree.low_point == search->bridges.preorder[node])
      search->bridges.found.push_back({subtree.entered_by, node, subtree.low_point, search->discovered});
    std::uint32_t& above = search->subtrees[subtree.parent].low_point;
    above = std::min(above, subtree.low_point);
  }
};

}  // namespace

std::vector<std::uint32_t> hops_from(const Fabric& fabric, Node start, const LinkFilter& may_take) {
  std::vector<std::uint32_t> hops(fabric.nodes(), unreachable);
  hops[start] = 0;
  std::vector<boost::default_color_type> colours(fabric.nodes());
  boost::queue<Node> queue;
  boost::breadth_first_visit(FilteredGraph(fabric.store().graph, {&may_take}), start, queue,
                             boost::make_bfs_visitor(boost::record_distances(hops.data(), boost::on_tree_edge())),
                             colours.data());
  return hops;
}

std::vector<std::uint32_t> connected_components(const Fabric& fabric, const LinkFilter& may_take) {
  std::vector<std::uint32_t> components(fabric.nodes());
  std::vector<boost::default_color_type> colours(fabric.nodes());
  boost::connected_components(FilteredGraph(fabric.store().graph, {&may_take}), components.data(),
                              boost::color_map(colours.data()));
  return components;
}

Bridges find_bridges(std::uint32_t nodes, std::span<const std::pair<Node, Node>> edges) {
  std::vector<std::pair<Node, Node>> directed;
  std::vector<std::uint32_t> indices;
  for (std::uint32_t index = 0; index < edges.size(); ++index) {
    directed.insert(directed.end(), {edges[index], {edges[index].second, edges[index].first}});
    indices.insert(indices.end(), 2, index);
  }
  const EdgeGraph graph(boost::edges_are_unsorted_multi_pass, directed.begin(), directed.end(), indices.begin(), nodes);
  BridgeSearch search{{.preorder = std::vector(nodes, unreachable)}, std::vector<BridgeSearch::Subtree>(nodes)};
  std::vector<boost::default_color_type> colours(nodes);
  boost::depth_first_visit(graph, Node{0}, BridgeVisitor{{}, &search}, colours.data());
  return std::move(search.bridges);
}

}  // namespace podsim
