#include "topology/circuit_plan.h"

#include "topology/engineering/traffic_engineering.h"

namespace podsim {

std::shared_ptr<const PathWeights> best_weights(const BlockDemand& demand, const BlockCapacities& capacities) {
  return std::make_shared<const PathWeights>(engineer_traffic(demand, capacities).weights);
}

CircuitPlan weighted_plan(const CircuitCounts& circuits, const BlockDemand& demand) {
  return {circuits, best_weights(demand, capacities_of(circuits)), demand};
}

}  // namespace podsim
