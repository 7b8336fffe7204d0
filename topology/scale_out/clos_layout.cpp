#include "topology/scale_out/clos_layout.h"

#include <algorithm>
#include <cmath>

#include "core/arithmetic.h"
#include "core/error.h"

namespace podsim {
namespace {

/// The fewest switches that share each of `senders` nodes' uplinks equally within their ports.
std::uint32_t fewest_switches(std::uint32_t senders, std::uint32_t uplinks, std::uint32_t ports) {
  std::uint32_t switches = 1;
  while (switches < uplinks && (uplinks % switches != 0 || senders * (uplinks / switches) > ports)) ++switches;
  return switches;
}

std::uint32_t uplinks_for(std::uint32_t downlinks, double oversubscription) {
  return static_cast<std::uint32_t>(std::ceil(downlinks / oversubscription));
}

void add_core_tier(const ScaleOut& network, ClosLayout& layout) {
  layout.leaves_per_pod = network.leaves_per_pod == 0 ? network.ports / 2 : network.leaves_per_pod;
  layout.pods = ceil_div(layout.network_leaves(), layout.leaves_per_pod);
  if (network.ports != 0 && layout.pods > network.ports) {
    const std::uint64_t leaves = std::uint64_t{network.ports} * layout.leaves_per_pod * layout.networks;
    throw InputError("three tiers of {}-port switches hold {} chips, not {}; raise scale_out.ports", network.ports,
                     format_count((leaves - leaves % layout.rails) * layout.chips_per_leaf),
                     format_count(layout.chips));
  }
  layout.spines_per_pod = layout.leaf_uplinks;
  layout.spine_uplinks = uplinks_for(layout.leaves_per_pod, network.core_oversubscription);
  layout.spine_uplink_rate =
      layout.leaf_uplink_rate * layout.leaves_per_pod / (network.core_oversubscription * layout.spine_uplinks);
  if (network.ports != 0 && layout.leaves_per_pod + layout.spine_uplinks > network.ports) {
    throw InputError("a spine needs {} ports down and {} up, but scale_out.ports is {}", layout.leaves_per_pod,
                     layout.spine_uplinks, network.ports);
  }
  layout.cores_per_plane = fewest_switches(layout.pods, layout.spine_uplinks, network.ports);
}

}  // namespace

std::uint32_t full_leaf(const ScaleOut& network) {
  if (network.chips_per_leaf != 0) return network.chips_per_leaf;
  return network.ports == 0 ? 32 : network.ports / 2;
}

ClosLayout lay_out_clos(const ScaleOut& network, std::uint32_t chips, std::uint32_t domain_chips) {
  ClosLayout layout;
  layout.chips = chips;
  layout.cables = chips;
  layout.rails = network.rails == 0 ? domain_chips : network.rails;
  if (domain_chips % layout.rails != 0) {
    throw InputError("scale_out.rails is {}, which does not divide a domain's {} chips", layout.rails, domain_chips);
  }
  layout.networks = network.rail_only ? layout.rails : 1;
  const std::uint32_t network_chips = ceil_div(chips, layout.networks);
  const bool one_switch =
      layout.rails == layout.networks && network.chips_per_leaf == 0 && network_chips <= network.ports;
  layout.chips_per_leaf = one_switch ? network_chips : full_leaf(network);
  const std::uint32_t block = layout.rails * layout.chips_per_leaf;
  layout.leaves = chips / block * layout.rails + std::min(chips % block, layout.rails);
  const std::uint32_t leaves = layout.network_leaves();
  layout.leaves_per_pod = leaves;

  if (leaves > 1) layout.leaf_uplinks = uplinks_for(layout.chips_per_leaf, network.oversubscription);
  if (network.ports != 0 && layout.chips_per_leaf + layout.leaf_uplinks > network.ports) {
    throw InputError("a leaf needs {} ports down and {} up, but scale_out.ports is {}", layout.chips_per_leaf,
                     layout.leaf_uplinks, network.ports);
  }
  if (leaves == 1) return layout;

  layout.leaf_uplink_rate = layout.chips_per_leaf / (network.oversubscription * layout.leaf_uplinks);
  layout.spines_per_pod = fewest_switches(leaves, layout.leaf_uplinks, network.ports);
  const std::uint32_t most_in_two_tiers = network.leaves_per_pod != 0 ? network.leaves_per_pod : network.ports;
  if (most_in_two_tiers != 0 && leaves > most_in_two_tiers) add_core_tier(network, layout);
  layout.cables +=
      std::uint64_t{layout.leaves} * layout.leaf_uplinks + std::uint64_t{layout.spines()} * layout.spine_uplinks;
  return layout;
}

ClosLayout clos_layout_of(const Blueprint& blueprint) {
  ScaleOut network = blueprint.hardware.scale_out.value();
  network.rails = blueprint.scale_out.value().rails;  // a partly used domain may have fewer than the hardware
  return lay_out_clos(network, blueprint.chips, blueprint.domain_chips);
}

}  // namespace podsim
