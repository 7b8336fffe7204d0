// The state that all partitions of a packet run share. Each partition touches only what belongs to its own nodes.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "engine/packet/host/endpoints.h"
#include "engine/packet/link/output_queues.h"
#include "engine/packet/link/ports.h"
#include "engine/packet/link/switch_buffers.h"

namespace podsim {

/// Every port, switch buffer, NIC and endpoint of a run.
struct NetworkState {
  NetworkState(const Fabric& graph, const Program& program, const EngineOptions& options, std::size_t partitions,
               std::uint32_t train_packets);

  const Fabric& fabric;  // in its initial state
  FabricTimeline timeline;
  Roce roce;  // under Ultra Ethernet, only the loss rate
  std::uint64_t seed;
  std::uint32_t train;  // the packets that travel as one (trains.h); 1 in an exact run
  bool has_faults;
  bool has_transport;
  bool is_adaptive;    // whether scale-out switches pick among equal links by their queues
  NetworkScale scale;  // zero without a transport
  Nics nics;
  SwitchBuffers buffers;
  std::optional<OutputQueues> output_queues;  // Ultra Ethernet's switches have these instead of `buffers`
  Endpoints endpoints;
  std::vector<KindParameters> kinds;        // by kind of link
  std::vector<EgressPort> ports;            // by link
  std::vector<Congestion> congestion;       // by link; empty without EngineOptions::detail or fast_forward
  std::vector<std::uint16_t> partition_of;  // by node
  Picoseconds window_length;
  int vc_bits;                              // each link has 2^vc_bits virtual channels
  std::vector<VirtualChannel> further_vcs;  // by VcId; empty if each link has only one

  /// By node, the node that handles its events. With in-switch reduction a domain's parallel switches act as one, so
  /// the first handles the events of all. Otherwise the vector is empty, and each node handles its own.
  std::vector<Node> event_owner;
  std::vector<LinkParameters> links;  // by link

  /// By node, whether it is a switch of a transport's packets alone, with no credits, in a run without faults, loss or
  /// trains.
  std::vector<bool> is_plain_switch;

  const KindParameters& kind_of(LinkId link) const { return kinds[fabric.link(link).kind]; }
  VcId vc_id(LinkId link, std::uint32_t number) const { return link << vc_bits | number; }
  VirtualChannel& vc(LinkId link, std::uint32_t number) {
    return number == 0 ? ports[link].first_vc : further_vcs[vc_id(link, number)];
  }
};

/// The length of a window, which is the simulation's lookahead: the least latency of any link, but at least 1 ps.
Picoseconds window_length(const Fabric& fabric);

/// Whether some link has fewer credits than would keep it busy with this program's packets.
bool has_few_credits(const Fabric& fabric, const Program& program);

}  // namespace podsim
