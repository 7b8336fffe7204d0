// Searches of a graph that run only a few times for each fabric. They use Boost.Graph, and keep its headers out of the
// files that call them.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "topology/fabric.h"

namespace podsim {

/// Says whether a search may take a link.
using LinkFilter = std::function<bool(LinkId)>;

inline constexpr std::uint32_t unreachable = ~0U;

/// Returns the fewest hops from `start` to each node, or `unreachable`. Every node counts as forwarding.
std::vector<std::uint32_t> hops_from(const Fabric& fabric, Node start, const LinkFilter& may_take);

/// Returns, for each node, the lowest node of its connected component.
std::vector<Node> connected_components(const Fabric& fabric, const LinkFilter& may_take);

/// The bridges of an undirected graph: the edges whose loss would cut some nodes off from node 0.
struct Bridges {
  /// The nodes behind the bridge are those whose `preorder` numbers are from `first` up to `end`.
  struct Bridge {
    std::size_t edge;  // an index of the graph's edges
    Node far_end;      // the bridge's end that is behind it
    std::uint32_t first;
    std::uint32_t end;
  };

  std::vector<Bridge> found;
  std::vector<std::uint32_t> preorder;  // each node's position in a depth-first search from node 0, or `unreachable`
};

/// Finds the bridges by Tarjan's method, in linear time. An edge that has a parallel edge is no bridge.
Bridges find_bridges(std::uint32_t nodes, std::span<const std::pair<Node, Node>> edges);

}  // namespace podsim
