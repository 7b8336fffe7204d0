// A fabric's states, by time. A packet follows the routes of the state in which it left, all the way.
#pragma once

#include <algorithm>
#include <vector>

#include "engine/packet/event.h"
#include "topology/fabric.h"

namespace podsim {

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

  void route(Tier tier, const RouteRequest& request, Picoseconds now, Packet& packet) const {
    packet.fabric_state = index_at(now);
    const Fabric& state = *states_[packet.fabric_state];
    packet.route = state.network(tier).route(state, request);
  }

  const Network& network_of(const Packet& packet, Tier tier) const {
    return states_[packet.fabric_state]->network(tier);
  }

  LinkId forward(Tier tier, Node node, Packet& packet) const {
    return network_of(packet, tier).forward(*states_[packet.fabric_state], node, packet.route);
  }

  /// The most that a network needs in any state.
  std::uint32_t virtual_channels(Tier tier) const {
    std::uint32_t most = 1;
    for (const Fabric* state : states_) {
      if (const auto& network = state->networks()[index_of(tier)]) most = std::max(most, network->lanes());
    }
    return most;
  }

 private:
  std::uint8_t index_at(Picoseconds time) const {
    return static_cast<std::uint8_t>(std::ranges::upper_bound(changes_, time) - changes_.begin());
  }

  std::vector<const Fabric*> states_;
  std::vector<Picoseconds> changes_;
};

}  // namespace podsim
