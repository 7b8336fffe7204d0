#include "engine/packet/link/network_scale.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "topology/builder/builder.h"

namespace podsim {
namespace {

/// The time for a full packet to cross a link, and for its acknowledgement to come back.
double hop_round_trip_s(const LinkKind& kind, const Cable& framing) {
  return 2 * kind.cable.latency.seconds() +
         kind.usable().seconds_for({framing.packet.count + 2 * framing.header.count});
}

Picoseconds whole_picoseconds(double seconds) {
  return std::max<Picoseconds>(1, std::llround(std::min(seconds, 86'400.0) * 1e12));
}

/// Returns the longest round trip in seconds from any chip to `to`, and that chip.
std::pair<double, Chip> farthest_from(const Fabric& fabric, Chip to) {
  const Cable& cable = fabric.cable(Tier::scale_out);
  std::pair<double, Chip> farthest{0, to};
  for (Chip from = 0; from < fabric.chips(); ++from) {
    if (fabric.tier_between(from, to) != Tier::scale_out) continue;
    double seconds = 0;
    follow_route(fabric.network(Tier::scale_out), fabric, {from, to},
                 [&](LinkId link) { seconds += hop_round_trip_s(fabric.kind_of(link), cable); });
    farthest = std::max(farthest, {seconds, from});
  }
  return farthest;
}

/// Two sweeps find the longest route of a Clos or a tree, and a nearly longest one of other graphs.
Picoseconds longest_round_trip(const Fabric& healthy) {
  const auto first = farthest_from(healthy, 0);
  return whole_picoseconds(std::max(first, farthest_from(healthy, first.second)).first);
}

/// A direct-connect network's longest route has two NIC links and one circuit, or two with transit, whatever its
/// weights.
Picoseconds round_trip_between_blocks(const Fabric& fabric) {
  const std::uint32_t blocks = fabric.blueprint().leaves();
  const bool transit = fabric.blueprint().hardware.scale_out.value().direct_connect.transit;
  const LinkKind& kind = fabric.kind_of(fabric.nic_of(0));
  return whole_picoseconds((1 + std::min(blocks, transit ? 3U : 2U)) * hop_round_trip_s(kind, kind.cable));
}

}  // namespace

NetworkScale measure_network(const Fabric& fabric) {
  NetworkScale scale;
  for (Chip chip = 0; chip < fabric.chips(); ++chip) {
    double rate = 0;
    for (const LinkId link : fabric.links_from(chip)) {
      if (fabric.kind_of(link).tier == Tier::scale_out) rate += fabric.kind_of(link).usable().bytes_per_second;
    }
    scale.nic_rate = std::max(scale.nic_rate, Bandwidth{rate});
  }
  if (!fabric.blueprint().hardware.scale_out.value().ultra_ethernet) return scale;
  if (fabric.blueprint().is_direct_connect()) {
    scale.round_trip = round_trip_between_blocks(fabric);
  } else if (fabric.is_healthy()) {
    scale.round_trip = longest_round_trip(fabric);
  } else {
    Blueprint design = fabric.blueprint();
    design.faults.clear();
    scale.round_trip = longest_round_trip(build_fabric(design));
  }
  return scale;
}

}  // namespace podsim
