// The link loads of connections that are split evenly over the cables of the next hops, at every node on their way.
#pragma once

#include <algorithm>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "topology/routing/shortest_paths.h"

namespace podsim {

/// Returns how many of `connections` take one of the next hops: by its rate among `total_rate`, or if that is zero, by
/// its cables.
inline double connections_on(const LinkKind& kind, double connections, const NextHops& next, double total_rate) {
  return total_rate > 0 ? connections * kind.nominal().bytes_per_second / total_rate
                        : connections * kind.width / static_cast<double>(next.cables);
}

/// Returns the sum of the next hops' rates if they are to be shared by rate, and otherwise zero.
inline double rate_to_share(const NextHops& next, const Fabric& fabric, bool by_rate) {
  return by_rate ? next.unequal_rate(fabric) : 0;
}

/// Returns a source's entry in `connections`, or one if there are no entries.
inline double connections_from(std::span<const double> connections, std::size_t source) {
  return connections.empty() ? 1 : connections[source];
}

/// Sends one connection from each source to the destination, and calls `on_link(link, connections)` for each share
/// that crosses a link. Returns the greatest latency and the most hops of the paths. The rate is that of the
/// connection if there is only one source.
///
/// With `by_rate`, next hops of unequal rates get shares in proportion to them. With `connections`, each source sends
/// as many as its entry there says.
///
/// Nodes pass their traffic on in order of distance, the farthest first, so each link between two forwarding nodes is
/// visited once however many sources there are.
template <typename OnLink>
Path split_evenly(const ShortestPaths& paths, const Fabric& fabric, std::span<const Node> sources, Node destination,
                  const OnLink& on_link, bool by_rate = false, std::span<const double> connections = {}) {
  /// The connections that have reached a node, with the latency and hops of the longest way there.
  struct Traffic {
    double connections = 0;
    Time latency;
    std::uint32_t hops = 0;
  };
  const ShortestPaths::Distances* distances = nullptr;  // stays null if every source is a neighbour
  std::vector<Traffic> waiting;                         // indexed as the distances are
  std::vector<std::vector<Node>> at_distance;           // the nodes at which traffic waits
  Path longest{.rate = {std::numeric_limits<double>::infinity()}};

  const auto start_waiting = [&](Node node) {
    const std::size_t distance = (*distances)[paths.index_in_island(node)];
    at_distance.resize(std::max(at_distance.size(), distance + 1));
    at_distance[distance].push_back(node);
  };
  const auto arrive = [&](Node node, const Traffic& traffic) {
    Traffic& sum = waiting[paths.index_in_island(node)];
    if (sum.connections == 0) start_waiting(node);
    sum = {sum.connections + traffic.connections, std::max(sum.latency, traffic.latency),
           std::max(sum.hops, traffic.hops)};
  };
  const auto pass_on = [&](Node node, Traffic traffic) {
    const NextHops next = paths.next_hops(fabric, node, destination);
    const double total_rate = rate_to_share(next, fabric, by_rate);
    const LinkKind* kind = nullptr;
    Traffic share;
    for (const LinkId link : next.links) {
      // Most next hops are of the same kind as the one before, and so get the same share.
      if (kind != &fabric.kind_of(link)) {
        kind = &fabric.kind_of(link);
        share = {connections_on(*kind, traffic.connections, next, total_rate), traffic.latency + kind->cable.latency,
                 traffic.hops + 1};
        longest.rate = std::min(longest.rate, kind->usable() * (1 / share.connections));
      }
      on_link(link, share.connections);
      if (fabric.link(link).target == destination) {
        longest = longer_of({share.latency, share.hops}, longest);
      } else if (share.connections > 0) {
        arrive(fabric.link(link).target, share);
      }
    }
  };

  for (std::size_t index = 0; index < sources.size(); ++index) {
    const Node source = sources[index];
    const Traffic sent{connections_from(connections, index)};
    const bool is_neighbour = !paths.links_between(source, destination).empty();
    if (!is_neighbour && distances == nullptr) {
      distances = &paths.distances_to(destination);
      waiting.resize(distances->size());
    }
    if (!is_neighbour && paths.forwards(source)) {
      arrive(source, sent);
    } else {
      pass_on(source, sent);
    }
  }
  for (std::size_t distance = at_distance.size(); distance-- > 0;) {
    std::vector<Node> nodes = std::exchange(at_distance[distance], {});
    if (paths.order() == ShortestPaths::Order::by_port) std::ranges::sort(nodes);
    for (const Node node : nodes) pass_on(node, waiting[paths.index_in_island(node)]);
  }
  return longest;
}

}  // namespace podsim
