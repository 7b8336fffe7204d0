#include "topology/engineering/topology_engineering.h"

#include <algorithm>
#include <cmath>

#include "topology/engineering/circuit_counts.h"
#include "topology/engineering/circuit_exchange.h"
#include "topology/engineering/circuit_rounding.h"

namespace podsim {
namespace {

/// Returns the greater of each pair's two loads, over `per_circuit`.
CircuitFractions circuits_needed(const LinkLoads& loads, double per_circuit) {
  CircuitFractions needed(loads.blocks());
  for_each_ordered_pair(loads.blocks(), [&](std::uint32_t from, std::uint32_t to) {
    needed(from, to) = std::max(loads(from, to), loads(to, from)) / per_circuit;
  });
  return needed;
}

RoutedCircuits route_over(const BlockDemand& demand, CircuitCounts circuits, bool transit) {
  TrafficPlan plan = engineer_traffic(demand, capacities_of(circuits), transit);
  return {std::move(circuits), std::move(plan)};
}

bool joins_demand(const CircuitCounts& circuits, const BlockDemand& demand) {
  bool joins = true;
  for_each_ordered_pair(demand.blocks(), [&](std::uint32_t from, std::uint32_t to) {
    joins = joins && (demand(from, to) == 0 || are_joined(circuits, from, to, true));
  });
  return joins;
}

/// Ports that the demand does not need first give paths to pairs without any, and then follow the loads.
CircuitCounts with_spare_ports_used(CircuitRounding rounding, const CircuitFractions& loads, bool transit) {
  rounding.join(nullptr, transit);
  rounding.relieve(loads, false);
  return rounding.circuits();
}

CircuitCounts best_for_direct_paths(const BlockDemand& demand, std::uint32_t ports, bool transit) {
  const CircuitFractions loads = circuits_needed(demand, 1);
  CircuitRounding rounding(CircuitCounts(demand.blocks()), ports);
  rounding.join(&demand, false);
  rounding.relieve(loads, true);
  return with_spare_ports_used(rounding, loads, transit);
}

/// Returns a circuit from every block to the one that wants the fewest.
CircuitCounts star_round_idlest(const CircuitFractions& wanted) {
  std::vector<double> totals(wanted.blocks());
  for_each_ordered_pair(wanted.blocks(),
                        [&](std::uint32_t from, std::uint32_t to) { totals[from] += wanted(from, to); });
  const auto hub = static_cast<std::uint32_t>(std::ranges::min_element(totals) - totals.begin());
  CircuitCounts star(wanted.blocks());
  for (std::uint32_t block = 0; block < wanted.blocks(); ++block) {
    if (block != hub) add_circuits(star, hub, block, 1);
  }
  return star;
}

/// Returns ways to round the fractions. Rounding can leave a light pair without a path. Then the ways start from a
/// circuit for each such pair, from the sparsest even circuits, and from a star.
std::vector<CircuitCounts> roundings_of(const CircuitFractions& wanted, const BlockDemand& demand,
                                        std::uint32_t ports) {
  const std::uint32_t blocks = demand.blocks();
  const auto round_from = [&](const CircuitCounts& start) {
    CircuitRounding rounding(start, ports);
    rounding.round(wanted);
    rounding.join(&demand, true);
    return with_spare_ports_used(rounding, wanted, true);
  };
  CircuitCounts plain = round_from(CircuitCounts(blocks));
  if (joins_demand(plain, demand)) return {std::move(plain)};

  CircuitCounts heavy(blocks);
  std::ranges::transform(wanted.values(), heavy.values().begin(), [](double count) { return count >= 1 ? 1 : 0; });
  CircuitRounding joined(heavy, ports);
  joined.join(&demand, true);
  std::vector<CircuitCounts> ways{round_from(joined.circuits()),
                                  round_from(even_circuits(blocks, std::min(ports, fewest_ports(blocks, true))))};
  if (ports >= blocks) ways.push_back(round_from(star_round_idlest(wanted)));
  return ways;
}

/// Of equally fast circuits, those with less transit are better. Flows in transit share circuits with others, and the
/// engines do not pace them to end together, as the linear program does.
bool is_better_plan(const TrafficPlan& one, const TrafficPlan& other) {
  if (one.busiest < other.busiest * (1 - 1e-6)) return true;
  return std::isfinite(one.busiest) && one.busiest <= other.busiest && one.transit_share < other.transit_share - 1e-6;
}

}  // namespace

double fractional_optimum(const BlockDemand& demand, std::uint32_t ports, bool transit) {
  const PathProblem problem{demand, nullptr};
  return (transit ? solve_paths(problem).bound : problem.time_of(demand)) / ports;
}

CircuitCounts engineer_circuits(const BlockDemand& demand, std::uint32_t ports, bool transit) {
  RoutedCircuits best = route_over(demand, even_circuits(demand.blocks(), ports), transit);
  double enough = PathProblem{demand, nullptr}.block_bound() / ports * (1 + 1e-6);
  const auto keep_if_better = [&](RoutedCircuits other) {
    if (is_better_plan(other.plan, best.plan)) best = std::move(other);
  };
  const auto is_good_enough = [&] { return best.plan.busiest <= enough && best.plan.transit_share == 0; };
  if (is_good_enough()) return best.circuits;
  if (!transit) {
    keep_if_better(route_over(demand, best_for_direct_paths(demand, ports, false), false));
    return best.circuits;
  }

  const PathProblem problem{demand, nullptr};
  const PathSolution fractional = solve_paths(problem);
  const LinkLoads loads = loads_of(demand, fractional.weights);
  enough = fractional.bound / ports * 1.005;
  std::vector<CircuitCounts> candidates =
      roundings_of(circuits_needed(loads, problem.time_of(loads) / ports), demand, ports);
  if (CircuitCounts direct = best_for_direct_paths(demand, ports, true); direct != candidates.front())
    candidates.push_back(std::move(direct));
  for (CircuitCounts& circuits : candidates) {
    // The bound spares solving for circuits that cannot win.
    const BlockCapacities capacities = capacities_of(circuits);
    if (!is_good_enough() && joins_demand(circuits, demand) &&
        PathProblem{demand, &capacities}.block_bound() <= best.plan.busiest * (1 + 1e-6))
      keep_if_better(route_over(demand, std::move(circuits), true));
  }
  if (std::isinf(best.plan.busiest)) return best.circuits;
  return exchange_circuits(demand, ports, std::move(best), enough).circuits;
}

// The least time is convex along the line from `old` to `target`, so bisection finds about the first point that is fast
// enough. Of that point's circuits only those that its loads need are kept, and the other ports go back to `old`.
CircuitCounts keep_old_circuits(const BlockDemand& demand, std::uint32_t ports, bool transit,
                                const CircuitCounts& target, const CircuitCounts& old) {
  RoutedCircuits best = route_over(demand, target, transit);
  const double allowed = best.plan.busiest * 1.01;
  if (std::isinf(allowed)) return target;
  if (route_over(demand, old, transit).plan.busiest <= allowed) return old;

  const std::uint32_t blocks = demand.blocks();
  double share = 0.5;  // of the way to `target`
  for (const double step : {1.0 / 4, 1.0 / 8, 1.0 / 16, 1.0 / 32}) {
    CircuitFractions between(blocks);
    for_each_ordered_pair(blocks, [&](std::uint32_t from, std::uint32_t to) {
      between(from, to) = share * target(from, to) + (1 - share) * old(from, to);
    });
    CircuitRounding rounding(CircuitCounts(blocks), ports);
    rounding.round(between);
    RoutedCircuits tried = route_over(demand, rounding.circuits(), transit);
    const bool is_fast = tried.plan.busiest <= allowed;
    if (is_fast) best = std::move(tried);
    share += is_fast ? -step : step;
  }

  CircuitCounts needed(blocks);
  std::ranges::transform(circuits_needed(loads_of(demand, best.plan.weights), allowed).values(), best.circuits.values(),
                         needed.values().begin(), [](double fraction, std::uint32_t most) {
                           return std::min(most, static_cast<std::uint32_t>(std::ceil(fraction)));
                         });
  CircuitRounding restored(needed, ports);
  restored.fill_up_to(old);
  restored.fill_up_to(target);
  return restored.circuits();
}

}  // namespace podsim
