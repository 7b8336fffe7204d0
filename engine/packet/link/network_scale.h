// The round trip and the rate of a scale-out network, from which transports and switches take their parameters.
#pragma once

#include "engine/packet/kernel/event.h"
#include "topology/fabric.h"

namespace podsim {

struct NetworkScale {
  Bandwidth nic_rate;          // the most that any chip's scale-out links carry together
  Picoseconds round_trip = 0;  // of a full packet and its ACK on the longest idle route; only for Ultra Ethernet
};

/// Measures a fabric that has scale-out links, as it was designed: faults change neither figure.
NetworkScale measure_network(const Fabric& fabric);

}  // namespace podsim
