#include "engine/packet/link/network_scale.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "topology/builder/builder.h"

namespace podsim {
namespace {

/// Returns the longest round trip in seconds from any chip to `to`, and that chip.
std::pair<double, Chip> farthest_from(const Fabric& fabric, Chip to) {
  const Cable& cable = fabric.cable(Tier::scale_out);
  const Bytes both_ways{cable.packet.count + 2 * cable.header.count};
  std::pair<double, Chip> farthest{0, to};
  for (Chip from = 0; from < fabric.chips(); ++from) {
    if (fabric.tier_between(from, to) != Tier::scale_out) continue;
    double seconds = 0;
    follow_route(fabric.network(Tier::scale_out), fabric, {from, to}, [&](LinkId link) {
      const LinkKind& kind = fabric.kind_of(link);
      seconds += 2 * kind.cable.latency.seconds() + kind.usable().seconds_for(both_ways);
    });
    farthest = std::max(farthest, {seconds, from});
  }
  return farthest;
}

/// Two sweeps find the longest route of a Clos or a tree, and a nearly longest one of other graphs.
Picoseconds longest_round_trip(const Fabric& healthy) {
  const auto first = farthest_from(healthy, 0);
  const double seconds = std::max(first, farthest_from(healthy, first.second)).first;
  return std::max<Picoseconds>(1, std::llround(std::min(seconds, 86'400.0) * 1e12));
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
  if (fabric.is_healthy()) {
    scale.round_trip = longest_round_trip(fabric);
  } else {
    Blueprint design = fabric.blueprint();
    design.faults.clear();
    scale.round_trip = longest_round_trip(build_fabric(design));
  }
  return scale;
}

}  // namespace podsim
