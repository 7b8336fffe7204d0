#include "engine/packet/host/transport_size.h"

#include <algorithm>
#include <map>
#include <vector>

#include "engine/members.h"
#include "engine/packet/host/nics.h"

namespace podsim {
namespace {

/// Counts the connections of one team that cross the scale-out network.
std::uint64_t scale_out_connections(const Fabric& fabric, const Stage& stage, const std::vector<Node>& members) {
  std::uint64_t connections = 0;
  const auto add = [&](Node from, Node to) { connections += fabric.tier_between(from, to) == Tier::scale_out ? 1 : 0; };
  if (stage.pattern == Pattern::exchange) {
    std::map<std::uint32_t, std::uint64_t> by_domain;
    for (const Chip chip : members) ++by_domain[chip / fabric.blueprint().domain_chips];
    for (const auto& domain : by_domain) connections += domain.second * (members.size() - domain.second);
  } else if (stage.pattern == Pattern::ring) {
    for (std::size_t position = 0; position < members.size(); ++position)
      add(members[position], members[(position + 1) % members.size()]);
  } else if (stage.pattern == Pattern::pipeline) {
    for (const PipelineEdge& edge : *stage.edges) add(members[edge.from], members[edge.to]);
  }
  for_each_pair(stage, members, [&](Chip from, Chip to, Bytes) { add(from, to); });
  return connections;
}

}  // namespace

TransportSize transport_size(const Fabric& fabric, const Program& program) {
  TransportSize size;
  if (!has_transport(fabric)) return size;
  const ScaleOut& network = fabric.blueprint().hardware.scale_out.value();
  for (const Stage& stage : program.stages) {
    if (stage.pattern == Pattern::delay) continue;
    std::uint64_t connections = 0;
    for (std::uint32_t team = 0; team < stage.teams; ++team)
      connections += scale_out_connections(fabric, stage, nodes_of(fabric, stage, team));
    // A connection has no more queue pairs than packets, and a pair of an uneven exchange may send only one.
    const std::uint64_t packets = packets_in(stage.message, fabric.cable(Tier::scale_out)) * stage.rounds;
    const std::uint64_t most = stage.pattern == Pattern::uneven ? 1 : queue_pairs_per_connection(network);
    size.connections += connections;
    size.queue_pairs += connections * (most == 1 ? 1 : std::min(most, packets));
  }
  return size;
}

}  // namespace podsim
