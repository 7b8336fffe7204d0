// Improves whole circuits by exchanging one or two at a time, which matters where blocks are few.
//
// The prices of each solved traffic problem give a lower bound for any other circuits, as a Benders cut does. Only the
// exchange with the lowest bound is solved, and its prices sharpen the bounds of the rest.
#pragma once

#include <cstdint>

#include "topology/engineering/traffic_engineering.h"

namespace podsim {

/// Circuits, with the best weights for a demand.
struct RoutedCircuits {
  CircuitCounts circuits;
  TrafficPlan plan;
};

/// Returns circuits that are no slower than `start`, with transit. It stops once the busiest circuit carries no more
/// than `enough`, or after a number of tries that falls as the blocks grow.
RoutedCircuits exchange_circuits(const BlockDemand& demand, std::uint32_t ports, RoutedCircuits start, double enough);

}  // namespace podsim
