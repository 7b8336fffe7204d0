// The interface to the routes of one tier of a fabric. A network gives its routes in two forms: as link loads for the
// flow engine, and hop by hop for the packet engine. Tests check that the two agree.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "topology/link.h"
#include "topology/load.h"

namespace podsim {

class Fabric;

/// A summary of the route of one connection, or of the longest route among several.
struct Path {
  Time latency;
  std::uint32_t hops = 0;
  Bandwidth rate;  // the usable rate of one connection that has the network to itself
};

/// Returns the greater latency and the greater hop count, with the rate of `other`.
inline Path longer_of(const Path& one, const Path& other) {
  return {std::max(one.latency, other.latency), std::max(one.hops, other.hops), other.rate};
}

/// The rest of a packet's route, in its network's own encoding. It is zero once the packet has no hop left.
using Route = std::uint64_t;

/// The packet for which a route is wanted.
struct RouteRequest {
  Chip from = 0;
  Chip to = 0;
  std::uint64_t sequence = 0;    // the packet's number within its connection
  std::uint64_t entropy = 0;     // the sequence, offset so that a chip's connections start on different paths
  std::uint64_t seed = 0;        // of ECMP's hashes
  std::uint64_t plane_turn = 0;  // unless it is 0, planes take turns by this number, and `entropy` only picks a path
};

/// A member of a weighted exchange, in which chip a has a.sends x b.receives connections to chip b.
struct WeightedChip {
  Chip chip = 0;
  std::uint32_t sends = 1;
  std::uint32_t receives = 1;
};

/// Returns the team with a weight of 1 each way.
inline std::vector<WeightedChip> with_unit_weights(std::span<const Chip> team) {
  std::vector<WeightedChip> members;
  members.reserve(team.size());
  for (const Chip chip : team) members.push_back({chip});
  return members;
}

/// Returns whether an exchange is small enough to hash each of its queue pairs. Past 2^24 of them, the load on each
/// link is drawn from a distribution instead.
constexpr bool can_hash_each(std::uint64_t members, std::uint32_t queue_pairs) {
  return members * (members - 1) * queue_pairs <= 1U << 24;
}

/// The routes of one tier. Threads may share a network. `add_pair`, `add_exchange` and `route` throw a CutOff error if
/// dead links leave two chips without a route.
class Network {
 public:
  Network() = default;
  Network(const Network&) = delete;
  Network& operator=(const Network&) = delete;
  virtual ~Network() = default;

  /// Adds one connection to the load of each link that it crosses, and returns its path.
  virtual Path add_pair(const Fabric& fabric, Chip from, Chip to, Load& load) const = 0;

  /// Adds a connection for each ordered pair of `team` (sorted) that this network carries, and returns the longest
  /// path. A network with no faster way calls add_exchange_by_pairs in fabric.h.
  virtual Path add_exchange(const Fabric& fabric, std::span<const Chip> team, Load& load) const = 0;

  /// Adds the connections between the `members` (sorted by chip) that are in different domains, and returns the
  /// longest path. Only a scale-out network is asked. By default it adds them pair by pair.
  virtual Path add_weighted_exchange(const Fabric& fabric, std::span<const WeightedChip> members, Load& load) const;

  /// Adds the connections between the `members` (sorted by chip) that this network carries, and
  /// returns the longest path. The loads are exactly those of the pairs. A network that has no faster way than pair by
  /// pair adds nothing, and returns nothing.
  virtual std::optional<Path> add_uneven_exchange(const Fabric& /*fabric*/, std::span<const WeightedChip> /*members*/,
                                                  Load& /*load*/) const {
    return std::nullopt;
  }

  /// Returns the route with which a packet leaves its source.
  virtual Route route(const Fabric& fabric, const RouteRequest& request) const = 0;

  /// Returns the link to take from `node`, and advances the route past it.
  virtual LinkId forward(const Fabric& fabric, Node node, Route& route) const = 0;

  /// For adaptive routing: appends to `links` the links of `node` that are equally good for a packet with this route.
  /// The packet may take any of them with its route unchanged, provided that it asks again at each later node. Where
  /// none is appended, as on the last hop, `forward` decides. Returns a node that the choices lead to, and routes with
  /// the same such node have the same choices.
  virtual Node equal_hops(const Fabric& /*fabric*/, Node node, Route /*route*/, std::vector<LinkId>& /*links*/) const {
    return node;
  }

  /// Returns how many of a chip's links one connection can keep busy.
  virtual std::uint32_t stripes() const { return 1; }

  /// Returns the number of paths among which a connection's packets rotate by their sequence numbers, or 0 if they are
  /// sprayed or striped over all paths.
  virtual std::uint32_t fixed_paths() const { return 1; }

  /// Returns the number of virtual channels that keep the routes free of deadlock.
  virtual std::uint32_t virtual_channels() const { return 1; }

  /// Returns whether a packet moves to the next virtual channel when it arrives with this route over a link of `kind`
  /// and leaves over one of `next_kind`.
  virtual bool takes_next_virtual_channel(Route /*route*/, std::uint16_t /*kind*/, std::uint16_t /*next_kind*/) const {
    return false;
  }

  /// Returns this network with routes that suit these shares of the links' rates, which are indexed by link. A network
  /// that returns null is asked `round_dead_links` instead.
  virtual std::shared_ptr<const Network> for_capacities(const Fabric& /*fabric*/,
                                                        std::span<const double> /*capacities*/) const {
    return nullptr;
  }

  /// Returns this network with routes that avoid the dead links, which are sorted and include both directions. A
  /// network that returns null gets the shortest-path detours of faults/detoured.h.
  virtual std::shared_ptr<const Network> round_dead_links(const Fabric& /*fabric*/,
                                                          std::span<const LinkId> /*dead*/) const {
    return nullptr;
  }
};

}  // namespace podsim
