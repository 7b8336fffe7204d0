// Traffic engineering: how to split each pair's demand over the direct path and those through one other block.
#pragma once

#include "topology/engineering/path_problem.h"

namespace podsim {

struct TrafficPlan {
  PathWeights weights;
  double busiest = 0;        // the most bytes on a circuit, one way; infinite if some demand has no path
  double transit_share = 0;  // of the bytes that have a path
  LinkPrices prices;         // has no blocks unless the simplex method ran
};

/// Returns the weights that least load the busiest circuit, and among those the ones with the least transit.
TrafficPlan engineer_traffic(const BlockDemand& demand, const BlockCapacities& capacities, bool transit = true);

/// Returns direct paths if they are optimal. Otherwise it solves the problem exactly if it is small or symmetric, and
/// by the method of multipliers if not.
PathSolution solve_paths(const PathProblem& problem);

}  // namespace podsim
