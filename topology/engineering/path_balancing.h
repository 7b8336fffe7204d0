// Solves a large path problem by the exponential method of multipliers.
//
// A link's price is its multiplier times exp(steepness * (load - limit) / scale). In a sweep, each pair moves bytes
// from its dearest path to its cheapest, so it holds only the paths that it uses. Once the paths are about balanced,
// the prices become the multipliers. With free circuits, blocks have prices too, and y follows the prices of its links
// less those of its blocks. Any prices give a lower bound on t by duality, which tells the method when to stop.
#pragma once

#include "topology/engineering/path_problem.h"

namespace podsim {

/// Stops within 0.5% of the optimum, or after a fixed number of sweeps. The solution's `bound` says how close it is.
PathSolution solve_by_multipliers(const PathProblem& problem);

}  // namespace podsim
