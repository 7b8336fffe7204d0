// Counts the NIC connections and queue pairs that a program will open.
#pragma once

#include <cstdint>

#include "collectives/program.h"
#include "topology/fabric.h"

namespace podsim {

struct TransportSize {
  std::uint64_t connections = 0;
  std::uint64_t queue_pairs = 0;
};

/// The counts are zero on a fabric without the transport. An uneven exchange may open more queue pairs than this.
TransportSize transport_size(const Fabric& fabric, const Program& program);

}  // namespace podsim
