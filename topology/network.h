// The routes of one generator, computed from coordinates. They are told twice: as loads for the flow engine, and hop
// by hop for the packet engine. Tests hold the two to each other.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>

#include "topology/link.h"
#include "topology/load.h"

namespace podsim {

class Fabric;

struct Path {
  Time latency;
  std::uint32_t hops = 0;
  Bandwidth rate;  // usable, for one connection alone
};

inline Path longer_of(const Path& one, const Path& other) {
  return {std::max(one.latency, other.latency), std::max(one.hops, other.hops), other.rate};
}

/// What a packet needs to find the rest of its way, in its network's own encoding. Zero once it has no hop left.
using Route = std::uint64_t;

struct RouteRequest {
  Chip from = 0;
  Chip to = 0;
  std::uint64_t sequence = 0;  // of the packet in its connection
  std::uint64_t entropy = 0;   // the same, offset so that a chip's connections start on different paths
  std::uint64_t seed = 0;
};

/// Past 2^24 queue pairs in one exchange, the count on each link is drawn instead of hashed one by one.
constexpr bool can_hash_each(std::uint64_t members, std::uint32_t queue_pairs) {
  return members * (members - 1) * queue_pairs <= 1U << 24;
}

class Network {
 public:
  Network() = default;
  Network(const Network&) = delete;
  Network& operator=(const Network&) = delete;
  virtual ~Network() = default;

  /// Adds one connection.
  virtual Path add_pair(const Fabric& fabric, Chip from, Chip to, Load& load) const = 0;

  /// Adds a connection for each ordered pair of `team` (sorted) that this network carries, and returns the longest
  /// path. This version lists the pairs, and is the slow twin of those that override it.
  virtual Path add_exchange(const Fabric& fabric, std::span<const Chip> team, Load& load) const = 0;

  /// Throws a RunError if the two are cut apart, as do those above.
  virtual Route route(const Fabric& fabric, const RouteRequest& request) const = 0;

  /// The link to take from `node`. Advances the route past it.
  virtual LinkId forward(const Fabric& fabric, Node node, Route& route) const = 0;

  /// How many of a chip's links one connection can keep busy.
  virtual std::uint32_t stripes() const { return 1; }

  /// The paths among which a connection's packets take turns by their sequence, or 0 if they are dealt over all.
  virtual std::uint32_t fixed_paths() const { return 1; }

  /// The virtual channels that keep its routes free of deadlock.
  virtual std::uint32_t lanes() const { return 1; }

  /// Whether a packet that came with this route over one kind of link leaves over the next in the next lane.
  virtual bool takes_next_lane(Route /*route*/, std::uint16_t /*kind*/, std::uint16_t /*next_kind*/) const {
    return false;
  }

  /// The same network without these links, or null to leave that to shortest paths (detoured.h).
  virtual std::shared_ptr<const Network> round_dead_links(const Fabric& /*fabric*/,
                                                          std::span<const LinkId> /*dead*/) const {
    return nullptr;
  }
};

}  // namespace podsim
