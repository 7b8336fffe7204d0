// The link loads of connections that are split by what each path can carry. This is the flow engine's model of adaptive
// routing and of REPS.
//
// A node's *share left* is the part of its healthy rate to the destination that faults leave it. The way through a
// neighbour can carry the lesser of its links' live rate, and their healthy rate times the neighbour's share left. A
// node splits its traffic in proportion to that. Shares are used, and not rates, because other connections use the
// links further on too.
//
// Take a leaf under two spines, one of which has its link down to the destination at 50%. The spines' shares left are
// 1 and 0.5, so the leaf sends them 2/3 and 1/3, and its own share left is 0.75. No link is then busier than it would
// be without faults, divided by 0.75.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "topology/routing/shortest_paths.h"

namespace podsim {

/// The shortest paths from some sources to one destination, weighted by the capacities of one state of the fabric.
class CapacitySplit {
 public:
  /// Each source must have a route in `paths`, which may include dead links. The sources differ from each other and
  /// from the destination.
  CapacitySplit(const ShortestPaths& paths, const Fabric& fabric, std::span<const Node> sources, Node destination);

  /// Returns the share left of the source with this index. It is 0 if all its paths meet dead links.
  double share_left(std::size_t source) const { return stops_[source + 1].share_left; }

  /// Sends one connection from each source that has a share left, and calls `on_link(link, connections)` for each link
  /// that they cross. Returns the greatest latency and the most hops, with no limit on the rate.
  Path send(const std::function<void(LinkId, double)>& on_link) const;

 private:
  /// A node on the paths. The destination is the first, and the sources follow it.
  struct Stop {
    Node node = 0;
    std::uint32_t first_hop = 0;  // its next hops are those of `hops_` from here up to `end_hop`
    std::uint32_t end_hop = 0;
    std::uint32_t inputs = 0;  // the hops that lead to it
    double share_left = 1;
  };

  struct Hop {
    LinkId link = 0;
    std::uint32_t to = 0;  // an index of `stops_`
    double share = 0;      // of the traffic of the node that it leaves
  };

  void find_stops(const ShortestPaths& paths);
  void sort_stops();
  void weigh(Stop& stop);

  const Fabric& fabric_;
  std::size_t sources_;
  std::vector<Stop> stops_;
  std::vector<Hop> hops_;
  std::vector<std::uint32_t> order_;  // the stops but the destination, each after all those that lead to it
};

}  // namespace podsim
