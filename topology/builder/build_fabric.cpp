#include "topology/builder/builder.h"
#include "topology/faults/damage.h"
#include "topology/imported/graph_fabric.h"
#include "topology/imported/switch_tree.h"
#include "topology/scale_out/registry.h"
#include "topology/scale_up/registry.h"

namespace podsim {
namespace {

Fabric generate(const Blueprint& blueprint) {
  Wiring wiring(blueprint.chips);
  Fabric::Networks networks;
  if (const auto& domain = blueprint.hardware.scale_up) {
    networks[index_of(Tier::scale_up)] = domain_generator(domain->kind).wire(blueprint, *domain, wiring);
  }
  if (const auto& network = blueprint.hardware.scale_out; network && blueprint.scale_out) {
    networks[index_of(Tier::scale_out)] = scale_out_generator(network->kind).wire(blueprint, *network, wiring);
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
  if (blueprint.faults.empty()) return healthy;
  return with_faults(healthy);
}

}  // namespace podsim
