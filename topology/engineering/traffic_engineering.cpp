#include "topology/engineering/traffic_engineering.h"

#include <cmath>
#include <limits>

#include "topology/engineering/path_balancing.h"
#include "topology/engineering/path_program.h"

namespace podsim {
namespace {

/// Rounds to the nine digits that a solution is good for, so that circuits with the same optimum tie exactly.
double without_solver_noise(double load) {
  constexpr int bits = 30;
  int exponent = 0;
  const double fraction = std::frexp(load, &exponent);
  return std::ldexp(std::round(std::ldexp(fraction, bits)), exponent - bits);
}

}  // namespace

PathSolution solve_paths(const PathProblem& problem) {
  const double bound = problem.block_bound();
  if (problem.time_of(problem.demand) <= bound * (1 + 1e-9)) return {direct_weights(problem.demand), {}, bound};
  if (auto exact = solve_by_simplex(problem)) return std::move(*exact);
  return solve_by_multipliers(problem);
}

TrafficPlan engineer_traffic(const BlockDemand& demand, const BlockCapacities& capacities, bool transit) {
  const std::uint32_t blocks = demand.blocks();
  BlockDemand routed = demand;
  const PathProblem problem{routed, &capacities};
  for_each_ordered_pair(blocks, [&](std::uint32_t from, std::uint32_t to) {
    bool has_path = problem.has_link(from, to);
    for (std::uint32_t next = 0; transit && !has_path && next < blocks; ++next)
      has_path = problem.has_path(from, next, to);
    if (!has_path) routed(from, to) = 0;
  });
  PathSolution solution = transit ? solve_paths(problem) : PathSolution{direct_weights(routed), {}};

  double all = 0;
  double in_transit = 0;
  for_each_ordered_pair(blocks, [&](std::uint32_t from, std::uint32_t to) {
    all += routed(from, to);
    for (const BlockPath& path : solution.weights[from * blocks + to])
      in_transit += path.next == to ? 0 : path.weight * routed(from, to);
  });
  const double busiest = routed == demand ? without_solver_noise(problem.time_of(loads_of(routed, solution.weights)))
                                          : std::numeric_limits<double>::infinity();
  return {std::move(solution.weights), busiest, all > 0 ? in_transit / all : 0, std::move(solution.prices)};
}

}  // namespace podsim
