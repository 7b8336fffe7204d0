#include "topology/direct_connect_layout.h"

#include <algorithm>

#include "core/arithmetic.h"
#include "core/error.h"
#include "topology/circuit_plan.h"
#include "topology/engineering/switch_assignment.h"

namespace podsim {
namespace {

constexpr std::uint32_t usual_block = 512;

bool ports_connect(std::uint32_t blocks, std::uint32_t ports, bool transit) {
  return ports + 1 >= blocks || joins_every_pair(even_circuits(blocks, ports), transit);
}

void check_even_circuits(const DirectConnectLayout& layout, bool transit) {
  if (ports_connect(layout.leaves, layout.ports_per_block, transit)) return;
  std::uint32_t ports = layout.ports_per_block;
  while (!ports_connect(layout.leaves, ports, transit)) ++ports;
  std::uint32_t blocks = layout.leaves;
  while (!ports_connect(blocks, layout.ports_per_block, transit)) --blocks;
  throw InputError(
      "scale_out.ports_per_block is {}, too few to join each pair of {} blocks {}; give {} ports, or at most {} "
      "blocks, which hold {} chips",
      layout.ports_per_block, layout.leaves, transit ? "directly or through one other" : "directly", ports, blocks,
      format_count(std::uint64_t{blocks} * layout.chips_per_leaf));
}

void check_given_circuits(const DirectConnectLayout& layout, const CircuitCounts& circuits) {
  if (circuits.blocks() != layout.leaves) {
    const std::uint64_t most = std::uint64_t{circuits.blocks()} * layout.chips_per_leaf;
    throw InputError("scale_out.circuits joins {} blocks, but this fabric has {}; they fit {} to {} chips",
                     circuits.blocks(), layout.leaves, format_count(most - layout.chips_per_leaf + 1),
                     format_count(most));
  }
  for (std::uint32_t block = 0; block < layout.leaves; ++block) {
    std::uint64_t used = 0;
    for (std::uint32_t other = 0; other < layout.leaves; ++other) used += circuits(block, other);
    if (used <= layout.ports_per_block) continue;
    throw InputError("scale_out.circuits gives leaf{} {} circuits, but scale_out.ports_per_block is {}", block, used,
                     layout.ports_per_block);
  }
}

}  // namespace

std::uint32_t full_block(const DirectConnect& design, std::uint32_t domain_chips) {
  return design.chips_per_block != 0 ? design.chips_per_block : std::max(1U, usual_block / domain_chips) * domain_chips;
}

DirectConnectLayout lay_out_direct_connect(const ScaleOut& network, std::uint32_t chips, std::uint32_t domain_chips) {
  const DirectConnect& design = network.direct_connect;
  DirectConnectLayout layout;
  layout.chips_per_leaf = full_block(design, domain_chips);
  layout.leaves = layout.leaves_per_pod = ceil_div(chips, layout.chips_per_leaf);
  if (layout.leaves > most_blocks) {
    throw InputError("{} blocks are past the limit of {}; raise scale_out.chips_per_block to {}",
                     format_count(layout.leaves), most_blocks, ceil_div(chips, most_blocks));
  }
  if (layout.leaves > design.ocs_ports) {
    throw InputError(
        "scale_out.ocs_ports is {}, but an optical switch needs a port for each of the {} blocks; raise it, or raise "
        "scale_out.chips_per_block to {}",
        design.ocs_ports, layout.leaves, ceil_div(chips, design.ocs_ports));
  }
  if (layout.leaves > 1)
    layout.ports_per_block = design.ports_per_block != 0 ? design.ports_per_block : layout.chips_per_leaf;
  layout.optical_switches = OpticalLayer{layout.leaves, layout.ports_per_block, design.ocs_ports}.switches();
  layout.cables = chips + std::uint64_t{layout.leaves} * layout.ports_per_block / 2;
  if (!design.plan) {
    check_even_circuits(layout, design.transit);
  } else if (design.plan->width == 1) {
    check_given_circuits(layout, design.plan->links);
  }
  return layout;
}

DirectConnectLayout direct_connect_layout_of(const Blueprint& blueprint) {
  return lay_out_direct_connect(blueprint.hardware.scale_out.value(), blueprint.chips, blueprint.domain_chips);
}

}  // namespace podsim
