// Traffic engineering: how to split each pair's demand over the direct path and those through one other block.
#pragma once

#include <cstdint>
#include <vector>

#include "topology/engineering/block_matrix.h"

namespace podsim {

struct BlockPath {
  std::uint32_t next;  // the block of transit, or the destination itself
  double weight;       // the share of the pair's bytes
};

/// The paths of each pair, by `from * blocks + to`. A pair's weights add up to 1. The list is empty for a pair without
/// demand, and for one that has no path.
using PathWeights = std::vector<std::vector<BlockPath>>;

struct TrafficPlan {
  PathWeights weights;
  double busiest = 0;        // the most bytes on a circuit, one way; infinite if some demand has no path
  double transit_share = 0;  // of the bytes that have a path
};

/// Returns the weights that least load the busiest circuit, and among those the ones with the least transit.
TrafficPlan engineer_traffic(const BlockDemand& demand, const BlockCapacities& capacities, bool transit = true);

}  // namespace podsim
