// Shortest paths over the live links of one network, found by search and chosen hop by hop.
//
// In the scale-up network chips forward. In the scale-out network they only hang from their leaf, which is then the
// goal of the search. Each goal that is asked for keeps one byte for each node of its domain, or for each switch.
// Goals whose live links lead to the same nodes, such as a pod's unharmed leaves, are twins: the loads between two sets
// of twins are found once.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <span>
#include <vector>

#include "topology/fabric.h"

namespace podsim {

/// Safe to share among threads. Each call takes the fabric in the same state, and throws a RunError that names the
/// chips if they are cut apart.
class ShortestPaths {
 public:
  /// `dead` is sorted.
  ShortestPaths(const Fabric& healthy, Tier tier, std::span<const LinkId> dead);

  void require_path(const Fabric& fabric, Chip from, Chip to) const;

  /// The link towards `to` that `turn` picks, where each counts as often as it is wide. It changes `turn` so that the
  /// next hop's picks go round evenly too.
  LinkId next_link(const Fabric& fabric, Node node, Chip to, std::uint64_t& turn) const;

  /// Adds one connection, split evenly at each hop. Returns its hops.
  std::uint32_t spread_pair(const Fabric& fabric, Chip from, Chip to, Load& load) const;

  /// The same for each ordered pair that this network carries.
  std::uint32_t spread_exchange(const Fabric& fabric, std::span<const Chip> team, Load& load) const;

 private:
  using Distances = std::vector<std::uint8_t>;  // by a node's place

  struct Goal {
    std::once_flag searched;
    Distances distances;
  };

  /// The shares of one connection between two goals. Its first and last links are given as the goals' own ports.
  struct Spread {
    std::vector<LinkLoad> first_ports;
    std::vector<LinkLoad> between;
    std::vector<LinkLoad> last_ports;
    std::uint32_t hops = 0;
  };

  /// A goal, and the connections that it has with the other end.
  struct End {
    Node goal;
    double connections;
  };

  void place_nodes(const Fabric& fabric);
  bool hangs(Node node) const { return node < first_forwarding_; }
  bool carries(const Fabric& fabric, LinkId link) const;
  Node goal_of(const Fabric& fabric, Chip chip) const;
  const Distances& towards(const Fabric& fabric, Node goal) const;
  template <typename Visit>
  void for_each_way(const Fabric& fabric, Node node, const Distances& distances, const Visit& visit) const;
  Spread pour(const Fabric& fabric, Node start, Node goal) const;
  std::uint32_t spread(const Fabric& fabric, std::span<const End> starts, std::span<const End> goals, Load& load) const;

  Tier tier_;
  Node first_forwarding_;
  std::vector<std::uint32_t> places_;  // by node, among those that the healthy network joins it to
  std::vector<std::uint32_t> sizes_;   // by node, how many those are
  std::vector<Node> islands_;          // by node, the first that live links join it to
  std::vector<std::uint64_t> twins_;   // by node, a hash of where its live links lead
  mutable std::vector<Goal> goals_;    // by node, from the first that forwards
  mutable std::mutex mutex_;
  mutable std::map<std::pair<std::uint64_t, std::uint64_t>, Spread> spreads_;
};

/// Throws a RunError that names the chips cut off from the largest part of this chip's network.
[[noreturn]] void report_cut(const Fabric& fabric, Tier tier, Chip chip);

}  // namespace podsim
