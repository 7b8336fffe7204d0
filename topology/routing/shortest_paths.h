// The shortest-path router, for imported graphs and for detours round dead links.
//
// It finds the paths of fewest hops over a set of links on which only some nodes forward. A breadth-first search from
// the destination runs when a route to it is first needed, and keeps two bytes for each forwarding node of its island.
// Destinations with the same neighbours, such as the chips of one leaf, share one search. Neighbours need none.
//
// An island is a set of nodes that links join, whether or not the nodes between them forward. A transit component is a
// largest set of forwarding nodes that can all reach each other.
#pragma once

#include <algorithm>
#include <atomic>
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

  /// Returns the sum of the links' rates in bytes a second, or 0 if all their cables have the same rate.
  double unequal_rate(const Fabric& fabric) const;

  /// Like `pick`, but a link's share of consecutive values of `entropy` is in proportion to its rate.
  LinkId pick_by_rate(const Fabric& fabric, Node node, std::uint64_t& entropy) const;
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
  std::span<const LinkId> links_between(Node from, Node to) const {
    const auto among = forwards_[to] ? transit_links(from) : slice(nodes_[from].transit_end, nodes_[from + 1].first);
    const auto found = std::ranges::equal_range(among, to, {}, [&](LinkId link) { return target(link); });
    return {found.begin(), found.end()};
  }

  bool has_route(Node from, Node to) const { return share_a_component(from, to) || !links_between(from, to).empty(); }

  /// The entry of the destination itself means nothing, since other destinations may share the table.
  const Distances& distances_to(Node destination) const {
    const Search& search = searches_[nodes_[destination].search];
    if (!search.is_done.load(std::memory_order_acquire)) search_from(destination);
    return search.distances;
  }

  /// Calls `visit(link)` for each link that begins a shortest path, in order of neighbour. The two nodes must differ
  /// and have a route. Throws a RunError if the route has too many hops to count.
  template <typename Visit>
  void for_each_next_hop(Node node, Node destination, const Visit& visit) const {
    if (const std::span<const LinkId> direct = links_between(node, destination); !direct.empty()) {
      for (const LinkId link : direct) visit(link);
      return;
    }
    const Distances& distances = distances_to(destination);
    const std::uint16_t nearest = nearest_neighbour(node, distances);
    for (const LinkId link : transit_links(node)) {
      if (distances[index_in_island(target(link))] == nearest) visit(link);
    }
  }

  /// Returns those links in the router's order.
  NextHops next_hops(const Fabric& fabric, Node node, Node destination) const {
    NextHops hops;
    hops.links.resize(links_from(node).size(), boost::container::default_init);
    LinkId* end = hops.links.data();
    std::uint64_t cables = 0;
    for_each_next_hop(node, destination, [&](LinkId link) {
      *end++ = link;
      cables += fabric.kind_of(link).width;
    });
    hops.links.resize(end - hops.links.data(), boost::container::default_init);
    hops.cables = cables;
    if (order_ == Order::by_port && !std::ranges::is_sorted(hops.links)) std::ranges::sort(hops.links);
    return hops;
  }

  /// Returns an upper bound on the hops of any route.
  std::uint32_t most_hops() const { return most_hops_; }

  /// Returns an upper bound on the memory of the searches for the first `destinations` nodes.
  Bytes memory(std::uint32_t destinations) const;

 private:
  static constexpr std::uint16_t unreached = 0xffff;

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
    mutable std::once_flag once;
    mutable std::atomic<bool> is_done;  // lets each hop skip the call that checks `once`
    mutable Distances distances;
  };

  std::span<const LinkId> slice(std::uint32_t first, std::uint32_t end) const {
    return {sorted_.data() + first, end - first};
  }
  /// Returns the node's usable links to forwarding nodes.
  std::span<const LinkId> transit_links(Node node) const { return slice(nodes_[node].first, nodes_[node].transit_end); }
  Node target(LinkId link) const { return links_[link].target; }

  /// Returns the least distance of any neighbour of the node.
  std::uint16_t nearest_neighbour(Node node, const Distances& distances) const {
    std::uint16_t nearest = unreached;
    if (!forwards_[node]) {
      for (const LinkId link : transit_links(node))
        nearest = std::min(nearest, distances[index_in_island(target(link))]);
    } else if (distances[index_in_island(node)] != unreached) {
      nearest = static_cast<std::uint16_t>(distances[index_in_island(node)] - 1);
    }
    if (nearest == unreached) refuse_long_route();
    return nearest;
  }
  [[noreturn]] static void refuse_long_route();

  void search_from(Node destination) const;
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
