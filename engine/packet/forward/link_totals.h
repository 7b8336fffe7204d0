// What the links have carried and counted up to some time, and its extension over a skip.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/outcome.h"
#include "engine/packet/kernel/event.h"

namespace podsim {

struct LinkTotals {
  Picoseconds busy = 0;
  std::uint64_t bytes = 0;
  Congestion congestion;  // its queue depth is not used

  void add(const LinkTotals& more) {
    busy += more.busy;
    bytes += more.bytes;
    congestion.add(more.congestion);
  }
};

/// The totals of a whole network.
struct NetworkTotals {
  Picoseconds time = 0;
  std::uint64_t packet_hops = 0;
  std::uint64_t retransmits = 0;
  std::vector<LinkTotals> links;  // by link; may be empty if all are zero

  void add(const NetworkTotals& more);

  /// The sums over all links.
  Congestion congestion() const;
};

/// What the network does in `length`, at the rates that it had between two earlier times.
NetworkTotals extrapolate(const NetworkTotals& before, const NetworkTotals& after, Picoseconds length);

}  // namespace podsim
