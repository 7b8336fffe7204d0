// The tests of whether queues are steady. Rates can look steady while a queue fills, and then change once it reaches a
// threshold. A skip leaves queues as they are, so a queue that fills or drains must be simulated until it stops.
#pragma once

#include <cstdint>
#include <span>

#include "engine/packet/forward/link_totals.h"
#include "engine/packet/link/ports.h"
#include "engine/packet/link/switch_buffers.h"

namespace podsim {

/// Whether the shared buffer of every Ethernet switch was as full in one interval, of `length`, as in the one before.
/// Ports that paused their senders in both are left out, because PFC holds them at their threshold.
bool buffers_are_steady(const Fabric& fabric, std::span<const BufferUse> before, std::span<const BufferUse> after,
                        Picoseconds length);

/// Whether some scale-out link was busy all the time between two samples.
bool has_full_scale_out_link(const Fabric& fabric, const NetworkTotals& before, const NetworkTotals& after);

/// The links at one time.
struct QueueSample {
  const NetworkTotals& totals;
  std::span<const std::uint64_t> queued_bytes;  // by link, with the node's own packets
};

/// Whether the links with credits passed on what they were given between two samples.
bool credited_queues_are_steady(std::span<const LinkParameters> links, const QueueSample& before,
                                const QueueSample& after);

}  // namespace podsim
