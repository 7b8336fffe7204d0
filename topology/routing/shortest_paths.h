// The shortest-path router, for imported graphs and for detours round dead links.
//
// It finds the paths of fewest hops over a set of links on which only some nodes forward. A breadth-first search from
// the destination runs when a route to it is first needed, and keeps two bytes for each forwarding node of its island.
// Destinations with the same neighbours, such as the chips of one leaf, share one search. Neighbours need none.
//
// An island is a set of nodes that links join, whether or not the nodes between them forward. A transit component is a
// largest set of forwarding nodes that can all reach each other.
#pragma once

#include <cstdint>
#include <mutex>
#include <span>
#include <vector>

#include <boost/container/small_vector.hpp>

#include "topology/fabric.h"

namespace podsim {

/// The links by which the shortest paths to one destination leave a node. Traffic is shared among their cables.
struct NextHops {
  boost::container::small_vector<LinkId, 64> links;
  std::uint64_t cables = 0;  // the sum of the links' widths

  /// Returns the link that holds the cable with this index, which is less than `cables`.
  LinkId link_of_cable(const Fabric& fabric, std::uint64_t cable) const;

  /// Picks a link at `node` so that consecutive values of `entropy` go round all the cables. Updates `entropy` so that
  /// the picks at the next hop go round evenly too.
  LinkId pick(const Fabric& fabric, Node node, std::uint64_t& entropy) const;
};

/// The shortest paths between all nodes. Threads may share one.
class ShortestPaths {
 public:
  /// The hops to one destination from each forwarding node of its island, indexed by `index_in_island`.
  using Distances = std::vector<std::uint16_t>;

  /// The order of a node's next hops. It decides which link a packet's entropy picks, and the order of sums.
  enum class Order : std::uint8_t { by_neighbour, by_port };

  /// The links of node n are those from `first_link[n]` up to `first_link[n + 1]`, and they must outlive the router.
  /// `usable` is indexed by link, and is the same for a link and its reverse. `forwards` is indexed by node.
  ShortestPaths(std::span<const Link> links, std::span<const LinkId> first_link, const std::vector<bool>& usable,
                std::vector<bool> forwards, Order order);

  Order order() const { return order_; }

  /// Returns whether paths may pass through the node. They never pass through a node that has only one neighbour.
  bool forwards(Node node) const { return forwards_[node]; }

  /// Returns the lowest node of the node's island.
  Node island_of(Node node) const { return nodes_[node].island; }

  /// Returns the index of a forwarding node among the forwarding nodes of its island.
  std::uint32_t index_in_island(Node node) const { return nodes_[node].index_in_island; }

  /// Returns the transit components that the node is in or has a link to, in order. Each is named by its lowest node.
  const std::vector<Node>& components_of(Node node) const { return searches_[nodes_[node].search].components; }
  bool share_a_component(Node one, Node other) const;

  /// Each returns usable links only.
  std::span<const LinkId> links_from(Node node) const { return slice(nodes_[node].first, nodes_[node + 1].first); }
  std::span<const LinkId> links_between(Node from, Node to) const;

  bool has_route(Node from, Node to) const { return share_a_component(from, to) || !links_between(from, to).empty(); }

  /// The entry of the destination itself means nothing, since other destinations may share the table.
  const Distances& distances_to(Node destination) const;

  /// The two nodes must differ and have a route. Throws a RunError if the route has too many hops to count.
  NextHops next_hops(const Fabric& fabric, Node node, Node destination) const;

  /// Returns an upper bound on the hops of any route.
  std::uint32_t most_hops() const { return most_hops_; }

  /// Returns an upper bound on the memory of the searches for the first `destinations` nodes.
  Bytes memory(std::uint32_t destinations) const;

 private:
  /// What the router knows of one node. Its links to forwarding nodes come first in `sorted_`, then the others.
  struct NodeEntry {
    std::uint32_t first = 0;        // the start of its links in `sorted_`
    std::uint32_t transit_end = 0;  // the end of its links to forwarding nodes
    Node island = 0;
    std::uint32_t index_in_island = 0;
    std::uint32_t search = 0;  // an index of `searches_`
  };

  /// What the destinations with the same forwarding neighbours have in common.
  struct Search {
    std::vector<Node> components;
    mutable std::once_flag done;
    mutable Distances distances;
  };

  std::span<const LinkId> slice(std::uint32_t first, std::uint32_t end) const {
    return {sorted_.data() + first, end - first};
  }
  /// Returns the node's usable links to forwarding nodes.
  std::span<const LinkId> transit_links(Node node) const { return slice(nodes_[node].first, nodes_[node].transit_end); }
  Node target(LinkId link) const { return links_[link].target; }

  template <typename Enter>
  void breadth_first(Node start, bool transit_only, const Enter& enter) const;
  void sort_links();
  void find_islands();
  std::vector<Node> find_components();
  void group_destinations(const std::vector<Node>& component_of);

  std::span<const Link> links_;
  std::vector<bool> forwards_;
  Order order_;
  std::vector<LinkId> sorted_;               // the usable links, node by node, each node's in order of neighbour
  std::vector<NodeEntry> nodes_;             // has one more entry, which marks the end of `sorted_`
  std::vector<std::uint32_t> island_sizes_;  // the forwarding nodes of each island, indexed by its lowest node
  std::vector<Search> searches_;
  std::uint32_t most_hops_ = 1;
};

}  // namespace podsim
