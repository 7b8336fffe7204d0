// The circuits between the blocks of a direct-connect network, and the weights of the paths over them.
#pragma once

#include <cstdint>
#include <memory>

#include "topology/engineering/circuit_counts.h"
#include "topology/engineering/path_problem.h"

namespace podsim {

/// A pair of blocks without weights goes direct. If it has no circuit, it uses every transit path.
struct CircuitPlan {
  CircuitCounts links;
  std::shared_ptr<const PathWeights> weights;  // on the healthy circuits; may be null
  BlockDemand demand;                          // that the weights were fitted to, and are again after a fault
  std::uint32_t width = 1;                     // the cables of each link; more only where a demand is measured
};

/// Returns the weights that carry the demand in the least time, and of those the ones with the least transit.
std::shared_ptr<const PathWeights> best_weights(const BlockDemand& demand, const BlockCapacities& capacities);

/// Returns the circuits with the best weights for the demand.
CircuitPlan weighted_plan(const CircuitCounts& circuits, const BlockDemand& demand);

}  // namespace podsim
