#include "topology/imported/graph_fabric.h"

#include <algorithm>

#include "core/error.h"
#include "topology/imported/graph_network.h"
#include "topology/imported/imported_graph.h"

namespace podsim {
namespace {

void add_nodes(const ImportedGraph& graph, std::uint32_t ranks, Wiring& wiring) {
  if (ranks < graph.chips()) {
    wiring.add_switches(chip_role, graph.chips() - ranks, 1);
    wiring.ranges.back().numbered_from = ranks;
  }
  for (const ImportedGraph::Role& role : std::span(graph.roles).subspan(1))
    wiring.add_switches(role.name, role.count, 1);
}

/// Returns the kind with the packet sizes, efficiency and credits of its tier, which a graph does not give.
LinkKind completed(LinkKind kind, const Hardware& hardware) {
  Cable cable = kind.tier == Tier::scale_up ? hardware.scale_up.value().cable : hardware.scale_out.value().cable;
  cable.bandwidth = kind.cable.bandwidth;
  cable.latency = kind.cable.latency;
  kind.cable = cable;
  return kind;
}

}  // namespace

Blueprint draw_graph_blueprint(const Hardware& hardware, const SizeRequest& request) {
  const ImportedGraph& graph = *hardware.graph;
  if (request.shape || request.twist) throw InputError("a graph has no shape or twist to choose; give a rank count");
  const std::uint32_t chips = request.ranks.value_or(graph.chips());
  if (chips > graph.chips()) {
    throw InputError("{} ranks do not fit the graph, which has {} chip{}", chips, graph.chips(),
                     graph.chips() == 1 ? "" : "s");
  }
  if (request.ranks_per_domain.value_or(graph.domain_chips) != graph.domain_chips)
    throw InputError("the graph decides the chips in a domain, which are {}; leave this out", graph.domain_chips);
  return {.hardware = hardware,
          .chips = chips,
          .domain_chips = std::min(chips, graph.domain_chips),
          .behind_bridges = graph.behind_bridges};
}

Fabric wire_graph(const Blueprint& blueprint) {
  const ImportedGraph& graph = *blueprint.hardware.graph;
  Wiring wiring(blueprint.chips);
  add_nodes(graph, blueprint.chips, wiring);
  for (const LinkKind& kind : graph.kinds) wiring.add_kind(completed(kind, blueprint.hardware));
  for (const ImportedGraph::Edge& link : graph.links)
    wiring.connect({link.one, wiring.ports[link.one]}, {link.other, wiring.ports[link.other]}, link.kind);

  const ScaleOut& network = blueprint.hardware.scale_out.value();
  Fabric fabric(blueprint, std::move(wiring), {});
  fabric.set_networks({route_graph(fabric, Tier::scale_up, 0),
                       route_graph(fabric, Tier::scale_out, network.sprays() ? 0 : network.queue_pairs)});
  return fabric;
}

}  // namespace podsim
