// The shared buffers of Ethernet switches, and priority flow control (PFC). A packet is held from its arrival until it
// begins to leave.
//
// With PFC, bytes count against the port that they came in by. Past the XOFF threshold the port pauses its sender, and
// what still arrives goes to the port's own headroom, or is lost if that is full. The port resumes its sender at the
// XON threshold, by default four fifths of XOFF. Without PFC, a packet is lost if its output queue already holds as
// much as the buffer has free.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "topology/fabric.h"

namespace podsim {

/// The size of a PFC frame on the wire.
inline constexpr std::uint32_t pause_frame_bytes = 64;

/// The bytes that can still arrive over a link after its receiver has decided to send XOFF.
Bytes headroom_needed(const LinkKind& kind, const Roce& roce);

/// Throws an InputError if a switch's buffer cannot hold its ports' headroom.
void check_switch_buffers(const Fabric& fabric);

/// What one ingress port held during some period.
struct BufferUse {
  std::int64_t peak = 0;  // the most bytes in the shared pool
  bool paused = false;    // whether the port paused its sender
};

/// Counts the bytes in every scale-out switch's buffer. A `port` is the ingress: the switch's own link back to the
/// sender.
class SwitchBuffers {
 public:
  SwitchBuffers(const Fabric& fabric, const Roce& roce);

  /// Takes buffer space for a packet. Returns false if the packet is dropped.
  bool admit(Node node, LinkId port, std::uint32_t wire_bytes, std::uint64_t output_queue_bytes);

  /// Frees the space of a packet that begins to leave.
  void release(Node node, LinkId port, std::uint32_t wire_bytes);

  /// Whether the port's sender should be paused.
  bool is_pausing(LinkId port) const { return ports_[port].pausing; }

  /// Returns, by port, the use since the last call. The result is empty if the network has no shared buffers.
  std::vector<BufferUse> take_use();

 private:
  /// The buffer use of one ingress port, in bytes.
  struct Port {
    std::int64_t shared = 0;  // held in the switch's shared pool
    std::int64_t peak = 0;    // the most of `shared` since `take_use`
    std::uint32_t headroom_left = 0;
    std::uint32_t in_headroom = 0;
    bool pausing = false;
    bool has_paused = false;  // since `take_use`
  };

  /// The part of one switch's buffer that all its ports share.
  struct alignas(64) Pool {
    std::int64_t free = 0;  // in bytes; the last packets admitted can take it below zero
  };

  /// The XOFF threshold: Roce::xoff if that is set, and otherwise a share of the free pool (a dynamic threshold).
  std::int64_t pause_threshold(const Pool& pool) const;

  Roce roce_;
  std::vector<Port> ports_;  // by link
  std::vector<Pool> pools_;  // by node
};

inline std::int64_t SwitchBuffers::pause_threshold(const Pool& pool) const {
  if (roce_.xoff) return pool.free > 0 ? static_cast<std::int64_t>(roce_.xoff->count) : 0;
  return static_cast<std::int64_t>(roce_.pause_share * static_cast<double>(pool.free));
}

[[gnu::always_inline]] inline bool SwitchBuffers::admit(Node node, LinkId port, std::uint32_t wire_bytes,
                                                        std::uint64_t output_queue_bytes) {
  Port& in = ports_[port];
  Pool& pool = pools_[node];
  if (in.pausing) {
    if (in.headroom_left < wire_bytes) return false;
    in.headroom_left -= wire_bytes;
    in.in_headroom += wire_bytes;
    return true;
  }
  const bool pfc = roce_.flow_control == FlowControl::pfc;
  if (!pfc && static_cast<std::int64_t>(output_queue_bytes) >= pool.free) return false;
  in.shared += wire_bytes;
  pool.free -= wire_bytes;
  in.peak = std::max(in.peak, in.shared);
  if (pfc && in.shared >= pause_threshold(pool)) in.pausing = in.has_paused = true;
  return true;
}

[[gnu::always_inline]] inline void SwitchBuffers::release(Node node, LinkId port, std::uint32_t wire_bytes) {
  Port& in = ports_[port];
  Pool& pool = pools_[node];
  if (!in.pausing) {  // so its headroom is empty
    in.shared -= wire_bytes;
    pool.free += wire_bytes;
    return;
  }
  const std::uint32_t from_headroom = std::min(in.in_headroom, wire_bytes);
  in.in_headroom -= from_headroom;
  in.headroom_left += from_headroom;
  in.shared -= wire_bytes - from_headroom;
  pool.free += wire_bytes - from_headroom;
  if (in.in_headroom > 0) return;
  const std::int64_t xon =
      roce_.xon && pool.free > 0 ? static_cast<std::int64_t>(roce_.xon->count) : pause_threshold(pool) / 5 * 4;
  in.pausing = in.shared > std::max<std::int64_t>(xon, 0);
}

/// Returns about how many bytes can wait for one link of a PFC switch, from eight ports, before those are paused.
double queue_that_pauses(const ScaleOut& network);

}  // namespace podsim
