#include "core/error.h"
#include "core/limits.h"
#include "topology/builder/builder.h"
#include "topology/faults/damage.h"
#include "topology/faults/planes.h"
#include "topology/imported/graph_fabric.h"
#include "topology/imported/switch_tree.h"
#include "topology/routing/relayed.h"
#include "topology/scale_out/registry.h"
#include "topology/scale_up/registry.h"

namespace podsim {
namespace {

std::shared_ptr<const Network> wire_scale_out(const Blueprint& blueprint, ScaleOut network, Wiring& wiring) {
  const ScaleOutGenerator& generator = scale_out_generator(network.kind);
  if (!blueprint.has_planes_apart()) return generator.wire(blueprint, network, wiring);
  const std::uint64_t count = std::exchange(network.planes, 1);
  if (count * blueprint.chips > most_plane_ports || count * blueprint.scale_out.value().cables > limits::cables) {
    throw InputError("{} separate planes of {} chips are past the limits of {} NIC ports and {} links", count,
                     format_count(blueprint.chips), format_count(most_plane_ports), format_count(limits::cables));
  }
  std::vector<std::shared_ptr<const Network>> planes;
  for (std::uint32_t plane = 0; plane < count; ++plane) {
    wiring.plane = plane;
    planes.push_back(generator.wire(blueprint, network, wiring));
  }
  return stripe_over_planes(planes);
}

Fabric generate(const Blueprint& blueprint) {
  Wiring wiring(blueprint.chips);
  Fabric::Networks networks;
  if (const auto& domain = blueprint.hardware.scale_up) {
    networks[index_of(Tier::scale_up)] = domain_generator(domain->kind).wire(blueprint, *domain, wiring);
  }
  if (const auto& network = blueprint.hardware.scale_out; network && blueprint.scale_out) {
    networks[index_of(Tier::scale_out)] = wire_scale_out(blueprint, *network, wiring);
  }
  return {blueprint, std::move(wiring), std::move(networks)};
}

Fabric healthy_fabric(const Blueprint& blueprint) {
  if (has_generated_domains(blueprint.hardware)) return wire_switch_tree(blueprint);
  return blueprint.hardware.graph ? wire_graph(blueprint) : generate(blueprint);
}

}  // namespace

Fabric build_fabric(const Blueprint& blueprint) {
  Fabric healthy = healthy_fabric(blueprint);
  if (blueprint.faults.empty()) return with_relays(std::move(healthy));
  return with_faults(healthy);
}

}  // namespace podsim
