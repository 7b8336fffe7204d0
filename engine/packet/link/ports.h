// The constants of each link, and the state of its sending end.
#pragma once

#include <cstdint>

#include "engine/packet/link/queues.h"

namespace podsim {

/// The parameters of one kind of link.
struct KindParameters {
  Tier tier;
  std::uint32_t credits;              // the credits that each virtual channel starts with
  std::uint32_t credits_to_enter;     // the credits needed to inject or turn onto the link: 2 in a torus ring, else 1
  std::uint32_t payload;              // of a full packet
  double least_picoseconds_per_byte;  // of any kind in its tier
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
  bool uses_transport;        // whether it is a scale-out link, and the run has a transport
  bool can_lose;              // whether it is a scale-out link, and the run has faults or a loss rate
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
  Queue injection;                 // the node's own data; with `uses_transport`, replies and trimmed headers instead
  bool wake_pending = false;       // whether a `wake` event is scheduled
  bool xoff_received = false;      // whether the far end has paused this link
  bool xoff_sent = false;          // whether the last PFC frame sent on this link was XOFF
  bool pfc_frame_due = false;      // whether a PFC frame that reverses `xoff_sent` waits to be sent

  /// Whether nothing waits to be sent.
  bool idle() const { return queued_bytes == 0 && injection.empty() && !pfc_frame_due; }
};

}  // namespace podsim
