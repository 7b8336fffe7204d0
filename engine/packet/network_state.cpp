#include "engine/packet/network_state.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "core/error.h"
#include "engine/packet/kernel/calendar.h"
#include "engine/packet/link/credits.h"

namespace podsim {
namespace {

/// Whether links of a kind use credit flow control. Where PFC would need a priority for each virtual channel, credits
/// stand for it.
bool is_credited(const Fabric& fabric, const LinkKind& kind) {
  if (kind.tier == Tier::scale_up || !has_transport(fabric)) return true;
  const FlowControl control = fabric.blueprint().hardware.scale_out.value().flow_control();
  return control == FlowControl::credits || (control == FlowControl::pfc && kind.needs_virtual_channels);
}

ScaleOut scale_out_of(const Fabric& fabric) { return fabric.blueprint().hardware.scale_out.value_or(ScaleOut{}); }

Roce roce_in_force(const ScaleOut& network) {
  return network.ultra_ethernet ? Roce{.flow_control = FlowControl::none, .loss_rate = network.roce.loss_rate}
                                : network.roce;
}

int count_vc_bits(const FabricTimeline& timeline) {
  std::uint32_t channels = 1;
  for (const LinkKind& kind : timeline.at(0).kinds()) {
    if (is_credited(timeline.at(0), kind)) channels = std::max(channels, timeline.virtual_channels(kind.tier));
  }
  return static_cast<int>(std::bit_width(channels - 1));
}

Bytes largest_message(const Program& program) {
  Bytes largest{64};
  for (const Stage& stage : program.stages) largest = std::max(largest, stage.message);
  return largest;
}

/// Shrinks a cable's packets to the program's largest message. A credit stands for one such packet, so small messages
/// get more credits from the same memory. All credits must be of one size, or a ring's bubble could be split up.
Cable with_packets_of(Cable cable, Bytes largest) {
  cable.packet = std::min(cable.packet, largest);
  return cable;
}

/// The credits of a cable: as configured, or else from a buffer of twice what the full rate needs and at least 48
/// packets.
std::uint32_t credits_of(const Cable& cable, Bytes largest) {
  if (cable.credits != 0) return cable.credits;
  const std::uint64_t buffer = std::max(48U, 2 * credits_for_full_rate(cable)) * on_the_wire(cable.packet, cable).count;
  const std::uint64_t place = on_the_wire(with_packets_of(cable, largest).packet, cable).count;
  return static_cast<std::uint32_t>(std::min<std::uint64_t>(buffer / place, 2'000'000));
}

/// The credits of a cable in trains: the same buffer, but never too little for the full rate.
std::uint32_t credits_in_trains(const Cable& cable, Bytes largest, std::uint32_t train) {
  const std::uint32_t credits = credits_of(cable, largest);
  return train == 1 ? credits : std::max(credits / train, 2 * credits_for_full_rate(with_trains(cable, train)));
}

double least_picoseconds_per_byte(const Fabric& fabric, Tier tier) {
  double fastest = 0;
  for (const LinkKind& kind : fabric.kinds()) {
    if (kind.tier == tier) fastest = std::max(fastest, kind.usable().bytes_per_second);
  }
  return 1e12 / fastest;
}

std::vector<KindParameters> make_kind_parameters(const Fabric& fabric, Bytes largest, std::uint32_t train) {
  std::vector<KindParameters> kinds;
  for (const LinkKind& kind : fabric.kinds()) {
    const Cable& cable = kind.cable;
    // This keeps every event's time within 64 bits, even on a link that a fault has slowed.
    if (packet_seconds(cable) > (fabric.is_static() ? 86'400 : 10)) {
      throw InputError("a packet takes {} on a {} link, which is too long", format_seconds(packet_seconds(cable)),
                       kind.name);
    }
    kinds.push_back({kind.tier, is_credited(fabric, kind) ? credits_in_trains(cable, largest, train) * kind.width : 3,
                     kind.in_ring ? 2U : 1U, static_cast<std::uint32_t>(cable.packet.count),
                     least_picoseconds_per_byte(fabric, kind.tier)});
  }
  return kinds;
}

/// Assigns each node a partition. The nodes of each role are split into consecutive runs, which keeps most chips with
/// their switches and their neighbours.
std::vector<std::uint16_t> partition_nodes(const Fabric& fabric, std::size_t partitions) {
  std::vector<std::uint16_t> partition_of;
  for (const NodeRange& range : fabric.node_ranges()) {
    for (std::size_t index = 0; index < range.count; ++index) {
      partition_of.push_back(static_cast<std::uint16_t>(index * partitions / range.count));
    }
  }
  return partition_of;
}

/// Makes NetworkState::event_owner, in which the first of each domain's parallel switches stands for all of them.
std::vector<Node> merged_switches(const Fabric& fabric) {
  std::vector<Node> event_owner(fabric.nodes());
  std::iota(event_owner.begin(), event_owner.end(), 0);
  const NodeRange& planes = fabric.node_ranges().at(1);
  for (std::uint32_t index = 0; index < planes.count; ++index)
    event_owner[planes.first + index] -= index % planes.interchangeable;
  return event_owner;
}

}  // namespace

Picoseconds window_length(const Fabric& fabric) {
  return std::clamp<Picoseconds>(fabric.least_latency().picoseconds, 1, Calendar::longest_window);
}

bool has_few_credits(const Fabric& fabric, const Program& program) {
  const Bytes largest = largest_message(program);
  return std::ranges::any_of(fabric.kinds(), [&](const LinkKind& kind) {
    return is_credited(fabric, kind) &&
           credits_of(kind.cable, largest) < credits_for_full_rate(with_packets_of(kind.cable, largest));
  });
}

NetworkState::NetworkState(const Fabric& graph, const Program& program, const EngineOptions& options,
                           std::size_t partitions, std::uint32_t train_packets)
    : fabric(graph),
      timeline(graph),
      roce(roce_in_force(scale_out_of(graph))),
      seed(options.seed),
      train(train_packets),
      has_faults(!graph.is_static()),
      has_transport(podsim::has_transport(graph)),
      is_adaptive(scale_out_of(graph).balancing == Balancing::adaptive),
      scale(has_transport ? measure_network(graph) : NetworkScale{}),
      nics(timeline, scale, seed),
      buffers(graph, roce),
      endpoints(timeline, program, nics, seed, train),
      kinds(make_kind_parameters(graph, largest_message(program), train)),
      ports(graph.links().size()),
      congestion(options.detail || options.fast_forward ? ports.size() : 0),
      partition_of(partition_nodes(graph, partitions)),
      window_length(podsim::window_length(graph)),
      vc_bits(count_vc_bits(timeline)),
      further_vcs(vc_bits > 0 ? ports.size() << vc_bits : 0),
      event_owner(endpoints.uses_switches() ? merged_switches(graph) : std::vector<Node>()) {
  if (const auto transport = scale_out_of(graph).ultra_ethernet; transport && has_transport)
    output_queues.emplace(graph, *transport, scale);
  links.reserve(ports.size());
  for (LinkId link = 0; link < ports.size(); ++link) {
    const LinkKind& kind = graph.kind_of(link);
    const Node target = event_owner.empty() ? graph.link(link).target : event_owner[graph.link(link).target];
    links.push_back({kind.cable.latency.picoseconds, 1e12 / kind.usable().bytes_per_second, target,
                     Event::key_of(EventType::arrival, graph.link(link).reverse), partition_of[target],
                     static_cast<std::uint16_t>(kind.cable.header.count), is_credited(graph, kind),
                     has_transport && kind.tier == Tier::scale_out,
                     kind.tier == Tier::scale_out && (has_faults || roce.loss_rate > 0)});
    for (std::uint32_t number = 0; number < 1U << vc_bits; ++number) vc(link, number).credits = kind_of(link).credits;
  }
  const auto is_plain = [&](LinkId link) {
    return links[link].uses_transport && !links[link].credited && !links[link].can_lose;
  };
  is_plain_switch.resize(graph.nodes());
  for (Node node = graph.chips(); node < graph.nodes(); ++node)
    is_plain_switch[node] = train == 1 && std::ranges::all_of(graph.links_from(node), is_plain);
}

}  // namespace podsim
