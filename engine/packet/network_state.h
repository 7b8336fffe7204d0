// The state that all partitions of a packet run share. Each touches only what belongs to its own nodes.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/packet/endpoints.h"
#include "engine/packet/queues.h"
#include "engine/packet/switch_buffers.h"

namespace podsim {

/// A kind of link, in the engine's units.
struct KindParameters {
  Tier tier;
  std::uint32_t credits;
  std::uint32_t credits_to_enter;
};

/// All that a packet needs of its link, in one place.
struct alignas(32) LinkParameters {
  Picoseconds latency;
  double picoseconds_per_byte;
  Node target;  // or the host whose events it shares
  std::uint32_t arrival_key;
  std::uint16_t partition;  // of the target
  std::uint16_t header;
  bool credited;  // or else Ethernet, whose credits never run out
  bool by_nic;
  bool can_lose;
};

struct VirtualChannel {
  Queue straight;
  Queue turning;
  std::uint32_t credits = 0;
};

/// A link's id above its lane's number.
using VcId = std::uint32_t;

struct alignas(64) EgressPort {
  Picoseconds free_at = 0;
  Picoseconds busy = 0;
  std::uint64_t bytes = 0;
  std::uint64_t queued_bytes = 0;  // of through traffic
  VirtualChannel first_vc;
  Queue injection;  // a chip's own packets; where NICs send, the acknowledgements and notifications
  bool wake_pending = false;
  bool xoff_received = false;  // by the far end
  bool xoff_sent = false;      // as the far end was last told
  bool pfc_frame_due = false;  // to tell it otherwise

  bool idle() const { return queued_bytes == 0 && injection.empty() && !pfc_frame_due; }
};

struct NetworkState {
  NetworkState(const Fabric& graph, const Program& program, const EngineOptions& options, std::size_t partitions);

  const Fabric& fabric;
  FabricTimeline timeline;
  Roce roce;
  std::uint64_t seed;
  bool has_faults;
  Nics nics;
  SwitchBuffers buffers;
  Endpoints endpoints;
  std::vector<KindParameters> kinds;        // by kind
  std::vector<EgressPort> ports;            // by link
  std::vector<Congestion> congestion;       // by link; empty without detail
  std::vector<std::uint16_t> partition_of;  // by node: its partition
  Picoseconds window_length;
  int vc_bits;
  std::vector<VirtualChannel> further_vcs;  // by id; empty if there is only one to a link

  /// By node, the one whose events it shares: a domain's switches act as one if they add. Otherwise empty.
  std::vector<Node> event_owner;
  std::vector<LinkParameters> links;  // by link

  const KindParameters& kind_of(LinkId link) const { return kinds[fabric.link(link).kind]; }
  VcId vc_id(LinkId link, std::uint32_t number) const { return link << vc_bits | number; }
  VirtualChannel& vc(LinkId link, std::uint32_t number) {
    return number == 0 ? ports[link].first_vc : further_vcs[vc_id(link, number)];
  }
};

Picoseconds window_length(const Fabric& fabric);

/// Whether some link has fewer credits than would keep it busy with this program's packets.
bool has_few_credits(const Fabric& fabric, const Program& program);

}  // namespace podsim
