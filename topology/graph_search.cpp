#include "topology/graph_search.h"

#include <algorithm>

#include <boost/graph/breadth_first_search.hpp>
#include <boost/graph/depth_first_search.hpp>
#include <boost/graph/filtered_graph.hpp>

#include "topology/graph.h"

namespace podsim {
namespace {

struct EdgeFilter {
  const LinkFilter* may_take = nullptr;

  bool operator()(const Graph::edge_descriptor& edge) const { return (*may_take)(edge.idx); }
};

/// Boost.Graph's marks on the nodes. A node is white until a search reaches it.
using Colours = std::vector<boost::default_color_type>;

struct ReachVisitor : boost::default_bfs_visitor {
  std::function<void(Node from, Node to)> on_reach;

  template <typename Filtered>
  void tree_edge(Graph::edge_descriptor edge, const Filtered& graph) const {
    on_reach(boost::source(edge, graph), boost::target(edge, graph));
  }
};

/// Calls `on_reach(from, to)` for each white node that it reaches from `start`.
void search_breadth_first(const Fabric& fabric, Node start, const LinkFilter& may_take, Colours& colours,
                          std::function<void(Node, Node)> on_reach) {
  boost::queue<Node> queue;
  boost::breadth_first_visit(boost::make_filtered_graph(fabric.store().graph, EdgeFilter{&may_take}), start, queue,
                             ReachVisitor{{}, std::move(on_reach)}, colours.data());
}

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
  Colours colours(fabric.nodes());
  search_breadth_first(fabric, start, may_take, colours, [&](Node from, Node to) { hops[to] = hops[from] + 1; });
  return hops;
}

std::vector<Node> connected_components(const Fabric& fabric, const LinkFilter& may_take) {
  std::vector<Node> components(fabric.nodes());
  Colours colours(fabric.nodes());
  for (Node start = 0; start < fabric.nodes(); ++start) {
    if (colours[start] != boost::white_color) continue;
    components[start] = start;
    search_breadth_first(fabric, start, may_take, colours, [&](Node, Node to) { components[to] = start; });
  }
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
  BridgeSearch search;
  search.bridges.preorder.assign(nodes, unreachable);
  search.subtrees.resize(nodes);
  Colours colours(nodes);
  boost::depth_first_visit(graph, Node{0}, BridgeVisitor{{}, &search}, colours.data());
  return std::move(search.bridges);
}

}  // namespace podsim
