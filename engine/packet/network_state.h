// The state that all partitions of a packet run share. Each partition touches only what belongs to its own nodes.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/packet/host/endpoints.h"
#include "engine/packet/link/queues.h"
#include "engine/packet/link/switch_buffers.h"

namespace podsim {

/// The flow-control parameters of one kind of link.
struct KindParameters {
  Tier tier;
  std::uint32_t credits;           // the credits that each virtual channel starts with
  std::uint32_t credits_to_enter;  // the credits needed to inject or turn onto the link: 2 in a torus ring, else 1
};

/// The constants that sending a packet on one link needs, within half a cache line.
struct alignas(32) LinkParameters {
  Picoseconds latency;
  double picoseconds_per_byte;
  Node target;                // the node that handles arrivals: the far end, or its NetworkState::event_owner
  std::uint32_t arrival_key;  // the Event::key of an arrival over this link
  std::uint16_t partition;    // the partition of `target`
  std::uint16_t header;       // bytes added to each packet
  bool credited;              // whether it uses credits; an Ethernet link has PFC or no flow control
  bool uses_roce;             // whether it carries the RoCE transport
  bool can_lose;              // whether the run has faults or a loss rate
};

/// The through traffic that waits for one virtual channel of a link, and that channel's credits.
struct VirtualChannel {
  Queue straight;  // packets that need one credit
  Queue turning;   // packets that turn into a torus ring, and need two
  std::uint32_t credits = 0;
};

/// Names a virtual channel: the link's id in the high bits, and the channel's number in the low `vc_bits`.
using VcId = std::uint32_t;

/// The sending end of one link.
struct alignas(64) EgressPort {
  Picoseconds free_at = 0;         // when the packet that is being sent has left
  Picoseconds busy = 0;            // the total time spent sending
  std::uint64_t bytes = 0;         // the total payload sent
  std::uint64_t queued_bytes = 0;  // the payload of the through traffic that waits, in all virtual channels
  VirtualChannel first_vc;         // virtual channel 0; the others are in NetworkState::further_vcs
  Queue injection;                 // the node's own data; on a RoCE link, the ACKs, NAKs and CNPs instead
  bool wake_pending = false;       // whether a `wake` event is scheduled
  bool xoff_received = false;      // whether the far end has paused this link
  bool xoff_sent = false;          // whether the last PFC frame sent on this link was XOFF
  bool pfc_frame_due = false;      // whether a PFC frame that reverses `xoff_sent` waits to be sent

  /// Whether nothing waits to be sent.
  bool idle() const { return queued_bytes == 0 && injection.empty() && !pfc_frame_due; }
};

/// Every port, switch buffer, NIC and endpoint of a run.
struct NetworkState {
  NetworkState(const Fabric& graph, const Program& program, const EngineOptions& options, std::size_t partitions);

  const Fabric& fabric;  // in its initial state
  FabricTimeline timeline;
  Roce roce;
  std::uint64_t seed;
  bool has_faults;
  Nics nics;
  SwitchBuffers buffers;
  Endpoints endpoints;
  std::vector<KindParameters> kinds;        // by kind of link
  std::vector<EgressPort> ports;            // by link
  std::vector<Congestion> congestion;       // by link; empty without EngineOptions::detail
  std::vector<std::uint16_t> partition_of;  // by node
  Picoseconds window_length;
  int vc_bits;                              // each link has 2^vc_bits virtual channels
  std::vector<VirtualChannel> further_vcs;  // by VcId; empty if each link has only one

  /// By node, the node that handles its events. With in-switch reduction a domain's parallel switches act as one, so
  /// the first handles the events of all. Otherwise the vector is empty, and each node handles its own.
  std::vector<Node> event_owner;
  std::vector<LinkParameters> links;  // by link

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
