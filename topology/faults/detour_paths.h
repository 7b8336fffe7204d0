// The shortest paths round the dead links of one generated network, and the loads that connections put on them.
//
// In the scale-up network every chip forwards. In the scale-out network no chip does, so paths are found between the
// chips' leaves. The node at which a chip's paths begin and end, the chip itself or its leaf, is its access node.
// Access nodes whose live ports lead to the same nodes, such as a pod's undamaged leaves, form a class, and the loads
// between two classes are computed only once.
//
// A connection is split evenly at each hop or, in a network that adapts, by what each path can carry
// (routing/capacity_split.h). The members of a class then have the same capacities too.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "topology/routing/shortest_paths.h"

namespace podsim {

/// One generated network: all domains, the scale-out network, or one of its planes if they are built apart.
struct NetworkId {
  Tier tier = Tier::scale_up;
  std::uint32_t plane = 0;

  bool has_link(const Fabric& fabric, LinkId link) const;
  /// Returns whether the link is in this network, and paths between access nodes may take it.
  bool has_transit_link(const Fabric& fabric, LinkId link) const;
  bool adapts(const Fabric& fabric) const;
};

/// Threads may share one. Every call must be given the fabric in the state that has these dead links. The functions
/// that take two chips or a team throw a CutOff error that names the chips if dead links cut them apart.
class DetourPaths {
 public:
  /// `transit` marks the links between the network's forwarding nodes, live or dead. Both vectors are indexed by link.
  DetourPaths(const Fabric& healthy, NetworkId network, const std::vector<bool>& transit,
              const std::vector<double>& capacity);

  bool has_route(const Fabric& fabric, Chip from, Chip to) const;
  void require_route(const Fabric& fabric, Chip from, Chip to) const;

  /// Returns a number that is the same for chips whose access nodes are in the same class.
  std::uint64_t class_of_chip(const Fabric& fabric, Chip chip) const { return class_of(access_node(fabric, chip)); }
  /// Returns a number that is the same for chips whose access nodes can reach each other.
  Node island_of_chip(const Fabric& fabric, Chip chip) const { return paths_.island_of(access_node(fabric, chip)); }

  /// Returns the part of the healthy rate that is left between the access nodes of two chips that have a route. It is 1
  /// unless the network adapts.
  double share_left(const Fabric& fabric, Chip from, Chip to) const;

  /// Returns the link on which a packet leaves `node`, and updates its entropy as NextHops::pick does.
  LinkId next_link(const Fabric& fabric, Node node, Chip to, std::uint64_t& entropy) const;

  /// Does the work of Network::equal_hops in the scale-out network.
  Node equal_hops(const Fabric& fabric, Node node, Chip to, std::vector<LinkId>& links) const;

  /// Adds one connection. Returns its hops.
  std::uint32_t add_pair(const Fabric& fabric, Chip from, Chip to, Load& load) const;

  /// Adds the connections between the sorted members that this network carries. Returns the most hops.
  std::uint32_t add_exchange(const Fabric& fabric, std::span<const WeightedChip> team, Load& load) const;

 private:
  /// The loads of one connection between two classes. The first and last hops are given as ports of the access nodes,
  /// not as links, so that they hold for every member of the class.
  struct ClassLoads {
    std::vector<LinkLoad> source_ports;
    LoadPattern between;
    std::vector<LinkLoad> destination_ports;
    std::uint32_t hops = 0;
    double share_left = 1;
  };

  /// An access node, and the number of connections that it has with the other class.
  struct End {
    Node node;
    double connections;
  };

  bool uses_nics() const { return tier_ == Tier::scale_out; }
  Node access_node(const Fabric& fabric, Chip chip) const;
  std::uint64_t class_of(Node node) const { return classes_[node - first_forwarding_]; }
  const ClassLoads& loads_between(const Fabric& fabric, Node source, Node destination) const;
  std::uint32_t add_between_classes(const Fabric& fabric, std::span<const End> sources,
                                    std::span<const End> destinations, Load& load) const;

  Tier tier_;
  std::uint32_t plane_;
  Node first_forwarding_;
  ShortestPaths paths_;
  std::optional<ShortestPaths> healthy_paths_;  // with the dead links too; only in a network that adapts
  std::vector<std::uint64_t> classes_;  // for each forwarding node, a hash of its live ports and where they lead
  mutable std::mutex mutex_;            // guards `known_loads_`
  mutable std::map<std::pair<std::uint64_t, std::uint64_t>, ClassLoads> known_loads_;
};

}  // namespace podsim
