// How many flow-control credits a cable needs. A credit is the right to send one packet into the buffer at its far end.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "topology/link.h"

namespace podsim {

/// The time that a cable takes to serialize one full packet, with its header.
inline double packet_seconds(const Cable& cable) {
  return (cable.bandwidth * cable.efficiency).seconds_for(on_the_wire(cable.packet, cable));
}

/// The same cable, with a train of that many packets (trains.h) as one packet.
inline Cable with_trains(Cable cable, std::uint32_t train) {
  cable.packet.count *= train;
  cable.header.count *= train;
  return cable;
}

/// The credits that keep a cable busy: a round trip of full packets, and a margin of three. The margin covers the
/// packets that the two ends are handling, and the free buffer that bubble flow control keeps in a ring.
inline std::uint32_t credits_for_full_rate(const Cable& cable) {
  const double in_flight = 2 * cable.latency.seconds() / packet_seconds(cable);
  return static_cast<std::uint32_t>(std::ceil(std::min(in_flight, 1e6))) + 3;
}

}  // namespace podsim
