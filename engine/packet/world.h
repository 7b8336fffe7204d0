// The state that all partitions of a packet run share. Each touches only what belongs to its own nodes.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/packet/endpoints.h"
#include "engine/packet/queues.h"
#include "engine/packet/switch_buffers.h"

namespace podsim {

/// A kind of link, in the engine's units.
struct Wire {
  Tier tier;
  std::uint32_t credits;
  std::uint32_t credits_to_enter;
};

/// All that a packet needs of its link, in one place.
struct alignas(32) Hop {
  Picoseconds latency;
  double picoseconds_per_byte;
  Node target;  // or the host whose events it shares
  std::uint32_t arrival_key;
  std::uint16_t home;  // of the target
  std::uint16_t header;
  bool credited;  // or else Ethernet, whose credits never run out
  bool by_nic;
  bool can_lose;
};

struct Lane {
  Queue straight;
  Queue turning;
  std::uint32_t credits = 0;
};

/// A link's id above its lane's number.
using LaneId = std::uint32_t;

struct alignas(64) Output {
  Picoseconds free_at = 0;
  Picoseconds busy = 0;
  std::uint64_t bytes = 0;
  std::uint64_t queued_bytes = 0;  // of through traffic
  Lane first_lane;
  Queue own;  // a chip's own packets; where NICs send, the acknowledgements and notifications
  bool wake_pending = false;
  bool paused = false;     // by the far end
  bool pausing = false;    // as the far end was last told
  bool frame_due = false;  // to tell it otherwise

  bool idle() const { return queued_bytes == 0 && own.empty() && !frame_due; }
};

struct World {
  World(const Fabric& graph, const Program& program, const EngineOptions& options, std::size_t partitions);

  const Fabric& fabric;
  Timeline timeline;
  Roce roce;
  std::uint64_t seed;
  bool has_faults;
  Nics nics;
  SwitchBuffers buffers;
  Endpoints endpoints;
  std::vector<Wire> wires;             // by kind
  std::vector<Output> outputs;         // by link
  std::vector<Congestion> congestion;  // by link; empty without detail
  std::vector<std::uint16_t> homes;    // by node: its partition
  Picoseconds window_length;
  int lane_bits;
  std::vector<Lane> further_lanes;  // by id; empty if there is only one to a link

  /// By node, the one whose events it shares: a domain's switches act as one if they add. Otherwise empty.
  std::vector<Node> hosts;
  std::vector<Hop> hops;  // by link

  const Wire& wire_of(LinkId link) const { return wires[fabric.link(link).kind]; }
  LaneId lane_id(LinkId link, std::uint32_t lane) const { return link << lane_bits | lane; }
  Lane& lane(LinkId link, std::uint32_t lane) {
    return lane == 0 ? outputs[link].first_lane : further_lanes[lane_id(link, lane)];
  }
};

Picoseconds window_length(const Fabric& fabric);

/// Whether some link has fewer credits than would keep it busy with this program's packets.
bool has_few_credits(const Fabric& fabric, const Program& program);

}  // namespace podsim
