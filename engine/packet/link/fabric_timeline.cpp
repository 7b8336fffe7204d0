#include "engine/packet/link/fabric_timeline.h"

#include "core/error.h"
#include "core/hash.h"

namespace podsim {
namespace {

bool has_several_scale_out_links(const Fabric& fabric, Chip chip) {
  return fabric.ports(chip) > 1 && fabric.kind_of(fabric.link_at(chip, fabric.ports(chip) - 2)).tier == Tier::scale_out;
}

/// Returns a route that takes each of the two chips' links in proportion to the rate that faults leave it, by rejection
/// sampling. No switch can make that choice for a chip of an imported graph that has several links.
Route route_by_capacity(const Fabric& state, RouteRequest request) {
  const Network& network = state.network(Tier::scale_out);
  for (int tries = 0; tries < 16; ++tries) {
    double capacity = 1;
    follow_route(network, state, request, [&](LinkId link) {
      if (state.source(link) == request.from || state.link(link).target == request.to)
        capacity = std::min(capacity, state.capacity(link));
    });
    const std::uint64_t bits = hash(hash(request.entropy, request.sequence), request.from);
    if (static_cast<double>(bits >> 11) * 0x1p-53 < capacity) break;
    request.entropy = mix(bits) >> 32;
  }
  return network.route(state, request);
}

}  // namespace

FabricTimeline::FabricTimeline(const Fabric& fabric)
    : is_static_(fabric.changes().empty() && fabric.is_healthy()), states_{&fabric} {
  if (const auto& network = fabric.blueprint().hardware.scale_out; network && fabric.blueprint().hardware.graph)
    avoids_slow_links_ = network->balancing == Balancing::adaptive || network->balancing == Balancing::reps;
  for (const FabricChange& change : fabric.changes()) {
    states_.push_back(&change.state);
    changes_.push_back(change.at.picoseconds);
  }
}

[[gnu::noinline]] Picoseconds FabricTimeline::route_under_faults(Tier tier, const RouteRequest& request,
                                                                 Picoseconds now, Packet& packet) const {
  packet.fabric_state = index_at(now);
  for (std::size_t index = packet.fabric_state;; ++index) {
    const Fabric& state = *states_[index];
    const bool by_capacity = !state.is_healthy() && avoids_slow_links_ && packet.scale_out &&
                             has_several_scale_out_links(state, request.from);
    try {
      packet.route = by_capacity ? route_by_capacity(state, request) : state.network(tier).route(state, request);
      return index == packet.fabric_state ? now : changes_[index - 1];
    } catch (const RunError&) {
      if (index + 1 == states_.size()) throw;
    }
  }
}

}  // namespace podsim
