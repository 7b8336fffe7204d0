// What a connection between two members of a group costs. A schedule chooses who sends to whom, and switches keep their
// own routes, so the loads here are those that the flow engine will count.
#pragma once

#include <cstdint>
#include <exception>
#include <optional>
#include <set>
#include <tuple>
#include <vector>

#include "collectives/synthesis/resources.h"
#include "collectives/synthesis/schedule.h"
#include "topology/fabric.h"

namespace podsim::synthesis {

/// Finds the uses of a connection from the fabric's routes. All groups of a call share one.
class Router {
 public:
  /// `send_rate` is how fast a chip can feed all its links, or zero for no limit.
  Router(const Fabric& fabric, Bandwidth send_rate, std::uint64_t seed, Resources& resources);

  const Fabric& fabric() const { return fabric_; }

  /// Replaces `uses` with those of the connection. Returns false if it has no route.
  bool route(Chip from, Chip to, std::vector<ResourceUse>& uses);

  /// Throws the error of the first pair that had no route.
  [[noreturn]] void report_no_route() const { std::rethrow_exception(first_failure_); }

 private:
  /// The tier and the two chips' connected components in it.
  std::tuple<Tier, Node, Node> ends_of(Chip from, Chip to) const;

  const Fabric& fabric_;
  Bandwidth send_rate_;
  Resources& resources_;
  Load load_;
  std::array<std::vector<Node>, tiers> components_;   // by tier and node
  std::set<std::tuple<Tier, Node, Node>> cut_apart_;  // spares each further pair the cost of an error
  std::exception_ptr first_failure_;
};

/// The connections of one group, which are routed when they are first asked for.
class Connections {
 public:
  Connections(Router& router, std::vector<Chip> chips);

  Position members() const { return static_cast<Position>(chips_.size()); }
  const std::vector<Chip>& chips() const { return chips_; }
  const Router& router() const { return router_; }

  /// Returns no uses if the pair has no route. The result is valid until the next call.
  Uses between(Position from, Position to) {
    Entry& entry = entries_[std::size_t{from} * chips_.size() + to];
    return entry.count == unknown ? route(from, to, entry) : Uses(uses_).subspan(entry.first, entry.count);
  }

  bool is_routed(Position from, Position to) { return !between(from, to).empty(); }

 private:
  static constexpr std::uint32_t unknown = ~0U;

  struct Entry {
    std::uint32_t first = 0;  // an index of `uses_`
    std::uint32_t count = unknown;
  };

  Uses route(Position from, Position to, Entry& entry);

  Router& router_;
  std::vector<Chip> chips_;  // by position
  std::vector<Entry> entries_;
  std::vector<ResourceUse> uses_;
  std::vector<ResourceUse> latest_;
};

}  // namespace podsim::synthesis
