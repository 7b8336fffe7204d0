#include <algorithm>
#include <numeric>
#include <set>

#include "core/hash.h"
#include "tests/support/catch.h"
#include "topology/engineering/circuit_counts.h"
#include "topology/engineering/path_balancing.h"
#include "topology/engineering/path_program.h"
#include "topology/engineering/switch_assignment.h"
#include "topology/engineering/topology_engineering.h"
#include "topology/engineering/traffic_engineering.h"

namespace podsim::test {
namespace {

template <typename Bytes>
BlockDemand demand_from(std::uint32_t blocks, const Bytes& bytes) {
  BlockDemand demand(blocks);
  for_each_ordered_pair(blocks, [&](std::uint32_t from, std::uint32_t to) { demand(from, to) = bytes(from, to); });
  return demand;
}

/// By the seed: uniform, sparse, heavy-tailed, or a one-way ring over a light background.
BlockDemand seeded_demand(std::uint32_t blocks, std::uint64_t seed) {
  return demand_from(blocks, [&](std::uint32_t from, std::uint32_t to) {
    const std::uint64_t bits = hash(hash(seed, blocks), from * blocks + to);
    const double uniform = static_cast<double>(bits >> 11) * 0x1p-53;
    const bool is_next = to == (from + 1) % blocks;
    if (seed % 4 == 0) return uniform;
    if (seed % 4 == 1) return mix(bits) % blocks < 3 ? uniform : 0;
    if (seed % 4 == 2) return std::exp(1.5 * standard_normal(bits));
    return is_next ? blocks * (1 + uniform / 10) : uniform / 20;
  });
}

double busiest_on(const BlockDemand& demand, const CircuitCounts& circuits, bool transit = true) {
  return engineer_traffic(demand, capacities_of(circuits), transit).busiest;
}

void check_counts(const CircuitCounts& circuits, std::uint32_t ports) {
  bool is_sound = true;
  for (std::uint32_t block = 0; block < circuits.blocks(); ++block) {
    is_sound &= ports_in_use(circuits, block) <= ports && circuits(block, block) == 0;
    for (std::uint32_t other = 0; other < block; ++other) is_sound &= circuits(block, other) == circuits(other, block);
  }
  CHECK(is_sound);
}

void check_switches(const SwitchSettings& settings) {
  const OpticalLayer& layer = settings.layer;
  std::set<BlockPort> ports;
  std::vector<std::uint32_t> on_switch(layer.switches());
  bool is_sound = true;
  for (const BlockCircuit& circuit : settings.circuits) {
    ports.insert({circuit.from, circuit.to});
    on_switch.at(layer.switch_of(circuit.from.port)) += 2;
    is_sound &= layer.switch_of(circuit.from.port) == layer.switch_of(circuit.to.port) &&
                std::max(circuit.from.port, circuit.to.port) < layer.ports_per_block;
  }
  CHECK(is_sound);
  CHECK(ports.size() == 2 * settings.circuits.size());
  CHECK(std::ranges::max(on_switch) <= layer.ocs_ports);
}

/// Returns the number of circuits that `after` must add to `before`, on any switches.
std::size_t circuits_added(const CircuitCounts& before, const CircuitCounts& after) {
  std::size_t added = 0;
  for_each_unordered_pair(before.blocks(), [&](std::uint32_t low, std::uint32_t high) {
    added += after(low, high) - std::min(before(low, high), after(low, high));
  });
  return added;
}

}  // namespace

TEST_CASE("eight blocks of 56 ports reach the optima of their traffic", "[topology]") {
  // Each block sends 70 GB, and a circuit takes 20 ms for each. With 8 circuits a pair, direct paths take 2.5 ms for
  // each GB of the heaviest pair. A permutation with transit keeps n / (2 (n - 1)) of the 25 ms rate. In a job of four,
  // a block's 24 circuits within the job and half of its 32 others carry 70 GB in 35 ms. The last two engineered times
  // are those of a separate solution of the same linear program.
  const auto check = [](const auto& gigabytes, double direct_ms, double transit_ms, double engineered_ms) {
    const BlockDemand demand = demand_from(8, gigabytes);
    CHECK_THAT(20 * busiest_on(demand, even_circuits(8, 56), false), near(direct_ms, 1e-6));
    CHECK_THAT(20 * busiest_on(demand, even_circuits(8, 56)), near(transit_ms, 1e-6));
    CHECK_THAT(20 * busiest_on(demand, engineer_circuits(demand, 56, true)), near(engineered_ms, 1e-3));
  };
  const auto are_neighbours = [](std::uint32_t from, std::uint32_t to) { return (from + 9 - to) % 8 <= 2; };
  check([](auto, auto) { return 10; }, 25, 25, 25);
  check([](auto from, auto to) { return (from ^ 1U) == to ? 70 : 0; }, 175, 43.75, 25);
  check([&](auto from, auto to) { return are_neighbours(from, to) ? 35 : 0; }, 87.5, 43.75, 25);
  check([](auto from, auto to) { return (from + 1) % 8 == to ? 70 : 0; }, 175, 43.75, 43.75);
  check([](auto from, auto to) { return from / 4 == to / 4 ? 70.0 / 3 : 0; }, 175.0 / 3, 35, 25.225);
  check([&](auto from, auto to) { return are_neighbours(from, to) ? 30 : 2; }, 75, 40, 25.495);
}

TEST_CASE("a permutation on even circuits keeps n / (2 (n - 1)) with transit, at any size", "[topology]") {
  for (const std::uint32_t blocks : {3U, 7U, 64U}) {
    const BlockDemand demand =
        demand_from(blocks, [&](auto from, auto to) { return (from + 1) % blocks == to ? 1 : 0; });
    const TrafficPlan plan = engineer_traffic(demand, capacities_of(even_circuits(blocks, blocks - 1)));
    CHECK_THAT(plan.busiest, near(2.0 / blocks, 1e-6));
    CHECK_THAT(plan.transit_share, near(1 - 2.0 / blocks, 1e-6));
  }
}

TEST_CASE("weights follow unequal capacities, with the least transit", "[topology]") {
  // Block 0 sends 6 to block 1 over 2 circuits, or 1 through block 2. Blocks 3 and 4 have room to go direct.
  BlockCapacities capacities = capacities_of(even_circuits(5, 8));
  capacities(0, 2) = 1;
  capacities(0, 3) = capacities(0, 4) = 0;
  BlockDemand demand(5);
  demand(0, 1) = 6;
  demand(3, 4) = 4;
  const TrafficPlan plan = engineer_traffic(demand, capacities);
  CHECK_THAT(plan.busiest, near(2, 1e-6));
  CHECK_THAT(plan.transit_share, near(0.2, 1e-6));
  demand(0, 3) = 1;
  CHECK(std::isinf(engineer_traffic(demand, capacities, false).busiest));
}

TEST_CASE("the method of multipliers agrees with the simplex method, and its bound holds", "[topology]") {
  for (std::uint64_t seed = 0; seed < 20 / PODSIM_FABRIC_STRIDE; ++seed) {
    CAPTURE(seed);
    const BlockDemand demand = seeded_demand(9, seed);
    const BlockCapacities capacities = capacities_of(even_circuits(9, seed % 3 == 0 ? 6 : 20));
    for (const PathProblem& problem : {PathProblem{demand, &capacities}, PathProblem{demand, nullptr}}) {
      const double exact = problem.time_of(loads_of(demand, solve_by_simplex(problem).value().weights));
      const PathSolution close = solve_by_multipliers(problem);
      CHECK_THAT(problem.time_of(loads_of(demand, close.weights)), near(exact, 0.01));
      CHECK(close.bound <= exact * (1 + 1e-6));
    }
  }
}

TEST_CASE("with four ports for each other block, whole circuits are within 5% of fractions", "[topology]") {
  for (const std::uint32_t blocks : {3U, 4U, 5U, 8U, 20U}) {
    for (std::uint64_t seed = 0; seed < (blocks < 20 ? 12U : 4U); seed += PODSIM_FABRIC_STRIDE) {
      const std::uint32_t ports = 4 * (blocks - 1) + 2 * static_cast<std::uint32_t>(seed / 4);
      CAPTURE(blocks, seed, ports);
      const BlockDemand demand = seeded_demand(blocks, seed);
      const CircuitCounts circuits = engineer_circuits(demand, ports, true);
      check_counts(circuits, ports);
      const double ratio = busiest_on(demand, circuits) / fractional_optimum(demand, ports, true);
      CHECK(ratio >= 1 - 1e-6);
      CHECK(ratio <= 1.05);
    }
  }
}

TEST_CASE("engineered circuits are never slower than even ones, however few the ports", "[topology]") {
  for (std::uint64_t seed = 0; seed < 40; seed += PODSIM_FABRIC_STRIDE) {
    const auto blocks = static_cast<std::uint32_t>(2 + mix(seed) % 9);
    const bool transit = seed % 3 != 0;
    const auto ports = static_cast<std::uint32_t>(fewest_ports(blocks, transit) + hash(seed, 1) % 6);
    CAPTURE(seed, blocks, ports);
    const BlockDemand demand = seeded_demand(blocks, seed);
    const CircuitCounts circuits = engineer_circuits(demand, ports, transit);
    check_counts(circuits, ports);
    const double even = busiest_on(demand, even_circuits(blocks, ports), transit);
    CHECK(std::isfinite(even));
    CHECK(busiest_on(demand, circuits, transit) <= even);
  }
}

TEST_CASE("ports that the demand can spare join the other pairs", "[topology]") {
  // Blocks 0 and 1 need all their ports for each other, which leaves 2, 3 and 4 to join among themselves.
  BlockDemand demand(5);
  demand(0, 1) = demand(1, 0) = 1;
  const CircuitCounts circuits = engineer_circuits(demand, 8, false);
  CHECK(circuits(0, 1) == 8);
  CHECK(unjoined_pairs(circuits, false) == 2 * 3);
}

TEST_CASE("of equally fast circuits, those with the least transit win", "[topology]") {
  // Block 0 sends 8 over its 8 ports, so no circuits beat 1. Even ones reach that, but with 3 / 4 in transit.
  BlockDemand demand(5);
  demand(0, 1) = 8;
  REQUIRE_THAT(busiest_on(demand, even_circuits(5, 8)), near(1, 1e-6));
  CHECK(engineer_circuits(demand, 8, true)(0, 1) == 8);
}

TEST_CASE("each connected component of a demand gets a mesh of its own", "[topology]") {
  // Blocks 0, 2 and 5 share 6 ports between two neighbours, 1 and 4 have only each other, and 3 is idle.
  BlockDemand demand(6);
  demand(5, 0) = demand(5, 2) = demand(1, 4) = 1;
  CircuitCounts expected(6);
  add_circuits(expected, 0, 2, 3);
  add_circuits(expected, 0, 5, 3);
  add_circuits(expected, 2, 5, 3);
  add_circuits(expected, 1, 4, 6);
  CHECK(component_meshes(demand, 6) == expected);
}

TEST_CASE("even circuits differ by at most one, and use all the ports that they can", "[topology]") {
  for (std::uint32_t blocks = 2; blocks < 12; ++blocks) {
    for (std::uint32_t ports = 1; ports < 2 * blocks; ++ports) {
      CAPTURE(blocks, ports);
      const CircuitCounts circuits = even_circuits(blocks, ports);
      check_counts(circuits, ports);
      CHECK(std::reduce(circuits.values().begin(), circuits.values().end()) == blocks * ports / 2 * 2);
      CHECK(std::ranges::max(circuits.values()) <= ports / (blocks - 1) + 1);
    }
  }
  // One transit reaches at most p * p other blocks, so 64 need at least 8 ports. Strides of 1, 2, 3... would need 32.
  CHECK(fewest_ports(64, true) >= 8);
  CHECK(fewest_ports(64, true) <= 16);
}

TEST_CASE("circuits are set on switches without using a port twice, and few move", "[topology]") {
  for (std::uint64_t seed = 0; seed < 60; seed += PODSIM_FABRIC_STRIDE) {
    const auto blocks = static_cast<std::uint32_t>(3 + mix(seed) % 12);
    const auto share = static_cast<std::uint32_t>(1 + seed % 4);
    const OpticalLayer layer{blocks, 4 * (blocks - 1), blocks * share};
    CAPTURE(seed, blocks, share);
    const CircuitCounts even = even_circuits(blocks, layer.ports_per_block);
    const CircuitCounts wanted = engineer_circuits(seeded_demand(blocks, seed), layer.ports_per_block, false);
    const SwitchSettings first = assign_to_switches(even, {layer, {}});
    const SwitchSettings second = assign_to_switches(wanted, first);
    check_switches(first);
    check_switches(second);
    CHECK(circuits_added(wanted, second.counts()) == 0);
    CHECK(moved_circuits(second, assign_to_switches(second.counts(), second)) == 0);
    if (share % 2 == 1) continue;
    CHECK(first.counts() == even);
    CHECK(second.counts() == wanted);
    CHECK(moved_circuits(first, second) <= 3 * circuits_added(even, wanted));
  }
  // A switch with one port of each of three blocks holds one circuit, so two cannot hold a triangle.
  CHECK(assign_to_switches(even_circuits(3, 2), {{3, 2, 3}, {}}).circuits.size() == 2);
}

TEST_CASE("keeping old circuits costs at most 1%", "[topology]") {
  std::size_t afresh = 0;
  std::size_t kept = 0;
  for (std::uint64_t seed = 0; seed < 8; seed += PODSIM_FABRIC_STRIDE) {
    CAPTURE(seed);
    const BlockDemand demand = seeded_demand(6, seed);
    const CircuitCounts old = engineer_circuits(seeded_demand(6, seed + 100), 40, true);
    const CircuitCounts target = engineer_circuits(demand, 40, true);
    const CircuitCounts circuits = keep_old_circuits(demand, 40, true, target, old);
    check_counts(circuits, 40);
    CHECK(busiest_on(demand, circuits) <= 1.010001 * busiest_on(demand, target));
    CHECK(keep_old_circuits(demand, 40, true, target, circuits) == circuits);
    afresh += circuits_added(old, target);
    kept += circuits_added(old, circuits);
  }
  CHECK(kept < afresh);
}

}  // namespace podsim::test
