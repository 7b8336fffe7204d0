#include "collectives/synthesis/connections.h"

#include <utility>

#include "topology/cut_off.h"
#include "topology/graph_search.h"
#include "topology/unrouted_pair.h"

namespace podsim::synthesis {

Router::Router(const Fabric& fabric, Bandwidth send_rate, std::uint64_t seed, Resources& resources)
    : fabric_(fabric), send_rate_(send_rate), resources_(resources), load_(fabric.links().size(), seed, 1) {
  for (const Tier tier : {Tier::scale_up, Tier::scale_out}) {
    components_[index_of(tier)] = connected_components(
        fabric, [&](LinkId link) { return fabric.kind_of(link).tier == tier && fabric.capacity(link) > 0; });
  }
}

std::tuple<Tier, Node, Node> Router::ends_of(Chip from, Chip to) const {
  const Tier tier = fabric_.tier_between(from, to);
  return {tier, components_[index_of(tier)][from], components_[index_of(tier)][to]};
}

bool Router::route(Chip from, Chip to, std::vector<ResourceUse>& uses) {
  uses.clear();
  const auto ends = ends_of(from, to);
  if (cut_apart_.contains(ends)) return false;
  const auto fail = [&] {
    if (!first_failure_) first_failure_ = std::current_exception();
    load_.reset(load_.seed());
    return false;
  };
  try {
    fabric_.network(std::get<Tier>(ends)).add_pair(fabric_, from, to, load_);
  } catch (const CutOff&) {
    if (std::get<1>(ends) != std::get<2>(ends)) cut_apart_.insert(ends);
    return fail();
  } catch (const UnroutedPair&) {
    return fail();
  }
  const auto add = [&](std::size_t constraint, double seconds) {
    uses.push_back({resources_.number_of(constraint), static_cast<float>(seconds * 1e9)});
  };
  for (const LinkLoad& on : load_.take()) {
    const LinkKind& kind = fabric_.kind_of(on.link);
    const double full_packet_s = kind.usable().seconds_for(on_the_wire(kind.cable.packet, kind.cable));
    add(on.link, on.connections / fabric_.bundle_capacity(on.link) * full_packet_s / kind.cable.packet.real());
  }
  if (send_rate_.bytes_per_second > 0) add(fabric_.links().size() + from, send_rate_.seconds_for({1}));
  return true;
}

Connections::Connections(Router& router, std::vector<Chip> chips)
    : router_(router), chips_(std::move(chips)), entries_(chips_.size() * chips_.size()) {}

Uses Connections::route(Position from, Position to, Entry& entry) {
  // Past this, long routes are found anew each time. Short ones are always kept, and are at most a few for each pair.
  constexpr std::size_t most_kept_uses = 24U << 20;
  constexpr std::size_t short_route = 8;
  router_.route(chips_[from], chips_[to], latest_);
  if (uses_.size() < most_kept_uses || latest_.size() <= short_route) {
    entry = {static_cast<std::uint32_t>(uses_.size()), static_cast<std::uint32_t>(latest_.size())};
    uses_.insert(uses_.end(), latest_.begin(), latest_.end());
  }
  return latest_;
}

}  // namespace podsim::synthesis
