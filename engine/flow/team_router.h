// Routes the connections of a stage for the flow engine, one team at a time. Nothing here depends on the size of the
// stage's messages, except for the weights of an uneven exchange.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include <boost/container/small_vector.hpp>

#include "collectives/program.h"
#include "core/progress.h"
#include "topology/fabric.h"

namespace podsim {

/// The path of one connection, with the rate that its slowest link allows.
struct RoutedConnection {
  Path path;
  Tier tier = Tier::scale_up;
  bool from_chip = true;  // or else from a switch

  bool operator==(const RoutedConnection& other) const {
    return path.latency == other.path.latency && path.hops == other.path.hops && path.rate == other.path.rate &&
           tier == other.tier && from_chip == other.from_chip;
  }
};

/// A ring's connections in order, a pipeline's by edge, or a transfer's only one. For an exchange, even or not, it is
/// the longest in each tier, which has no hops if the tier is not used.
using RoutedTeam = boost::container::small_vector<RoutedConnection, 4>;

/// Adds up a stage's loads on links and on send rates.
class TeamRouter {
 public:
  /// `connection_load` is scratch space, and is used only where links have faults. `progress` is called with the share
  /// of a team that is done, if the team takes long.
  TeamRouter(const Fabric& fabric, const Stage& stage, Load& load, Load& connection_load, const Progress& progress)
      : fabric_(fabric), stage_(stage), load_(load), connection_load_(connection_load), progress_(progress) {}

  /// Puts a team's paths in `routed`. Teams must be asked for in order, and the loads are complete after the last.
  void add_team(std::uint32_t team, RoutedTeam& routed);

 private:
  using LongestPaths = std::array<Path, tiers>;

  bool are_rings_scattered(const std::vector<Node>& first_ring) const;
  void add_rings_from(std::uint32_t first_team);
  void add_members(std::vector<Node> members, RoutedTeam& routed);
  void add_sends(Node node, double connections, Bandwidth rate);
  Path add_pair(const Network& network, Node from, Node to);
  RoutedConnection add_connection(Node from, Node to);
  LongestPaths add_exchange(std::vector<Chip> members);
  LongestPaths add_uneven(const std::vector<Chip>& members);
  std::optional<LongestPaths> add_by_receiver(std::vector<Chip> members);
  Path add_tier_by_receiver(Tier tier, std::span<const Chip> chips, std::span<const Bytes> sizes);
  std::optional<Path> add_without_pairs(Tier tier, std::span<const Chip> chips, std::span<const Bytes> sizes);

  const Fabric& fabric_;
  const Stage& stage_;
  Load& load_;
  Load& connection_load_;
  const Progress& progress_;

  // The rings from `first_ring_` up to `end_ring_` have been routed ahead, in the order of their chips.
  std::uint32_t first_ring_ = 0;
  std::uint32_t end_ring_ = 0;
  std::vector<RoutedConnection> paths_;  // the few different ones
  std::vector<std::uint32_t> path_of_;   // by connection, ring after ring: an index of `paths_`
};

}  // namespace podsim
