// Adaptive routing: a switch sends each data packet on the equal link that will have sent it soonest.
//
// A queue shows only the switch's own links. So where faults have weakened the paths behind some of them, the links are
// first grouped by the health of those paths, and the groups take turns in proportion to what they can carry. That
// stands for the routing weights that real networks set for a lasting asymmetry.
#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "engine/packet/link/fabric_timeline.h"
#include "engine/packet/link/ports.h"

namespace podsim {

/// Picks links for the nodes of one partition.
class AdaptiveRouter {
 public:
  /// `queue_time` is how long a full output queue takes to drain. Ultra Ethernet's switches know a wait only as under
  /// 5%, 10% or 20% of that, or longer. It is 0 for other switches, which compare waits exactly.
  AdaptiveRouter(const FabricTimeline& timeline, std::span<const LinkParameters> links,
                 std::span<const EgressPort> ports, Picoseconds queue_time)
      : timeline_(timeline), links_(links), ports_(ports), queue_time_(static_cast<double>(queue_time)) {}

  /// Returns the link that a packet takes from `node`, and advances its route. `draw`, in [0, 1), breaks ties.
  LinkId forward(Node node, Packet& packet, Picoseconds now, double draw);

 private:
  /// How one node shares out the traffic towards another. The vectors are by link, and empty if all are in one group.
  struct Weights {
    std::vector<double> group;       // the health of the paths behind the link, or 1 if its own queue shows that
    std::vector<double> cumulative;  // the sum of what this link's paths and those of the earlier links can carry
    std::uint64_t turn = 0;          // a fraction of 2^64 that picks the next group
  };

  void keep_next_group(Node node, Node toward, const Packet& packet);
  Weights weigh(Node node, Node toward, const Packet& packet);
  double health_from(Node node, Node toward, const Packet& packet);
  LinkId pick_by_rate(std::span<const LinkId> links, const Fabric& state, double draw) const;
  double grade(LinkId link, const Fabric& state, std::uint32_t bytes, Picoseconds now) const;

  const FabricTimeline& timeline_;
  std::span<const LinkParameters> links_;
  std::span<const EgressPort> ports_;
  double queue_time_;
  std::vector<LinkId> choices_;  // for the current packet

  // These are keyed by the fabric's state, a node, and the node that its traffic is bound for.
  std::unordered_map<std::uint64_t, Weights> weights_;
  std::unordered_map<std::uint64_t, double> health_;
};

}  // namespace podsim
