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
  explicit FabricTimeline(const Fabric& fabric) : states_{&fabric} {
    for (const FabricChange& change : fabric.changes()) {
      states_.push_back(&change.state);
      changes_.push_back(change.at.picoseconds);
    }
  }

  const std::vector<const Fabric*>& states() const { return states_; }
  const Fabric& at(Picoseconds time) const { return *states_[index_at(time)]; }

  /// Gives a packet its route in the state at `now`, and records that state in the packet.
  void route(Tier tier, const RouteRequest& request, Picoseconds now, Packet& packet) const {
    packet.fabric_state = index_at(now);
    const Fabric& state = *states_[packet.fabric_state];
    packet.route = state.network(tier).route(state, request);
  }

  /// A tier's network, in the state in which the packet was routed.
  const Network& network_of(const Packet& packet, Tier tier) const {
    return states_[packet.fabric_state]->network(tier);
  }

  /// Returns the link that the packet takes from `node`, and advances its route past that link.
  LinkId forward(Tier tier, Node node, Packet& packet) const {
    return network_of(packet, tier).forward(*states_[packet.fabric_state], node, packet.route);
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
  std::uint8_t index_at(Picoseconds time) const {
    return static_cast<std::uint8_t>(std::ranges::upper_bound(changes_, time) - changes_.begin());
  }

  std::vector<const Fabric*> states_;  // in order of time, from the initial state on
  std::vector<Picoseconds> changes_;   // when each state but the first begins
};

}  // namespace podsim
