// The states that timed faults take a fabric through. A packet follows the routes of the state in which it was sent,
// all the way to its destination.
#pragma once

#include <algorithm>
#include <vector>

#include "engine/packet/kernel/event.h"
#include "topology/fabric.h"

namespace podsim {

/// Finds the state of the fabric at a time, and routes packets in the right state.
class FabricTimeline {
 public:
  explicit FabricTimeline(const Fabric& fabric);

  const std::vector<const Fabric*>& states() const { return states_; }
  const Fabric& at(Picoseconds time) const { return *states_[index_at(time)]; }

  /// Gives a packet its route in the state at `now`, records that state in the packet, and returns `now`. If dead links
  /// leave no route, returns the later time at which there is one again, and throws a RunError if there never is.
  [[nodiscard]] Picoseconds route(Tier tier, const RouteRequest& request, Picoseconds now, Packet& packet) const {
    packet.scale_out = tier == Tier::scale_out;
    if (!is_static_) return route_under_faults(tier, request, now, packet);
    packet.fabric_state = 0;
    packet.route = states_[0]->network(tier).route(*states_[0], request);
    return now;
  }

  /// The state in which the packet was routed, and its network there.
  const Fabric& state_of(const Packet& packet) const { return *states_[packet.fabric_state]; }
  const Network& network_of(const Packet& packet) const { return state_of(packet).network(packet.tier()); }

  /// Returns the link that the packet takes from `node`, and advances its route past that link.
  LinkId forward(Node node, Packet& packet) const {
    return network_of(packet).forward(state_of(packet), node, packet.route);
  }

  /// When the state at `time` ends, or `never`.
  Picoseconds next_change(Picoseconds time) const {
    return index_at(time) < changes_.size() ? changes_[index_at(time)] : never;
  }

  /// Makes the changes after `now` earlier by the `length` of a skip, which must end before the first of them.
  void skip(Picoseconds now, Picoseconds length) {
    for (std::size_t index = index_at(now); index < changes_.size(); ++index) changes_[index] -= length;
  }

  /// The most virtual channels that a tier's network needs in any state.
  std::uint32_t virtual_channels(Tier tier) const {
    std::uint32_t most = 1;
    for (const Fabric* state : states_) {
      if (const auto& network = state->networks()[index_of(tier)]) most = std::max(most, network->virtual_channels());
    }
    return most;
  }

 private:
  Picoseconds route_under_faults(Tier tier, const RouteRequest& request, Picoseconds now, Packet& packet) const;

  std::uint8_t index_at(Picoseconds time) const {
    return static_cast<std::uint8_t>(std::ranges::upper_bound(changes_, time) - changes_.begin());
  }

  bool is_static_;                     // whether there is one state, and it is healthy
  bool avoids_slow_links_ = false;     // whether this is an imported graph with adaptive routing or REPS
  std::vector<const Fabric*> states_;  // in order of time, from the initial state on
  std::vector<Picoseconds> changes_;   // when each state but the first begins
};

}  // namespace podsim
