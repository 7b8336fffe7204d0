#include "topology/engineering/circuit_counts.h"

#include <algorithm>
#include <bitset>
#include <vector>

namespace podsim {
namespace {

/// Returns how many blocks of a circle one block reaches in at most two hops, each of which is one of the `steps`.
std::size_t reached_in_two(std::uint32_t blocks, const std::vector<std::uint32_t>& steps) {
  std::bitset<most_blocks> reached;
  for (const std::uint32_t first : steps) {
    for (const std::uint32_t second : steps) reached.set((first + second) % blocks);
  }
  return reached.count();
}

/// Returns the strides round a circle of blocks at which each block gets one more circuit each way. They are 1, 2, 3
/// and so on, unless the blocks have no other circuits. Then each is the one that reaches the most blocks.
std::vector<std::uint32_t> spare_strides(std::uint32_t blocks, std::uint32_t spare, bool is_sparse) {
  std::vector<std::uint32_t> steps{0};
  if (spare % 2 == 1 && blocks % 2 == 0) steps.push_back(blocks / 2);
  std::vector<std::uint32_t> unused;
  for (std::uint32_t stride = 1; stride < blocks / 2; ++stride) unused.push_back(stride);
  std::vector<std::uint32_t> strides;
  while (strides.size() < spare / 2) {
    const auto best = std::ranges::max_element(unused, {}, [&](std::uint32_t stride) -> std::size_t {
      if (!is_sparse) return 0;
      std::vector<std::uint32_t> more = steps;
      more.insert(more.end(), {stride, blocks - stride});
      return reached_in_two(blocks, more);
    });
    strides.push_back(*best);
    steps.insert(steps.end(), {*best, blocks - *best});
    unused.erase(best);
  }
  return strides;
}

/// Returns, in order, the blocks that demand in either direction connects to `first`, and marks them as seen.
std::vector<std::uint32_t> component_of(const BlockDemand& demand, std::uint32_t first, std::vector<bool>& is_seen) {
  std::vector<std::uint32_t> members{first};
  is_seen[first] = true;
  for (std::size_t next = 0; next < members.size(); ++next) {
    for (std::uint32_t other = 0; other < demand.blocks(); ++other) {
      if (is_seen[other] || demand(members[next], other) + demand(other, members[next]) == 0) continue;
      is_seen[other] = true;
      members.push_back(other);
    }
  }
  std::ranges::sort(members);
  return members;
}

}  // namespace

CircuitCounts even_circuits(std::uint32_t blocks, std::uint32_t ports) {
  CircuitCounts circuits(blocks);
  if (blocks < 2) return circuits;
  const std::uint32_t each = ports / (blocks - 1);
  const std::uint32_t spare = ports % (blocks - 1);
  for_each_ordered_pair(blocks, [&](std::uint32_t from, std::uint32_t to) { circuits(from, to) = each; });
  for (const std::uint32_t stride : spare_strides(blocks, spare, each == 0)) {
    for (std::uint32_t block = 0; block < blocks; ++block) add_circuits(circuits, block, (block + stride) % blocks, 1);
  }
  for (std::uint32_t block = 0; spare % 2 == 1 && block < blocks / 2; ++block)
    add_circuits(circuits, block, block + blocks / 2, 1);
  return circuits;
}

CircuitCounts component_meshes(const BlockDemand& demand, std::uint32_t ports) {
  CircuitCounts circuits(demand.blocks());
  std::vector<bool> is_seen(demand.blocks());
  for (std::uint32_t first = 0; first < demand.blocks(); ++first) {
    if (is_seen[first]) continue;
    const std::vector<std::uint32_t> members = component_of(demand, first, is_seen);
    const CircuitCounts mesh = even_circuits(static_cast<std::uint32_t>(members.size()), ports);
    for_each_ordered_pair(mesh.blocks(), [&](std::uint32_t from, std::uint32_t to) {
      circuits(members[from], members[to]) = mesh(from, to);
    });
  }
  return circuits;
}

bool are_joined(const CircuitCounts& circuits, std::uint32_t from, std::uint32_t to, bool transit) {
  if (circuits(from, to) > 0) return true;
  for (std::uint32_t next = 0; transit && next < circuits.blocks(); ++next) {
    if (circuits(from, next) > 0 && circuits(to, next) > 0) return true;
  }
  return false;
}

std::size_t unjoined_pairs(const CircuitCounts& circuits, bool transit) {
  std::size_t pairs = 0;
  for_each_unordered_pair(circuits.blocks(), [&](std::uint32_t low, std::uint32_t high) {
    pairs += are_joined(circuits, low, high, transit) ? 0 : 1;
  });
  return pairs;
}

std::uint32_t fewest_ports(std::uint32_t blocks, bool transit) {
  std::uint32_t ports = transit ? 0 : blocks - 1;
  while (!joins_every_pair(even_circuits(blocks, ports), transit)) ++ports;
  return ports;
}

std::uint32_t ports_in_use(const CircuitCounts& circuits, std::uint32_t block) {
  std::uint32_t ports = 0;
  for (std::uint32_t other = 0; other < circuits.blocks(); ++other) ports += circuits(block, other);
  return ports;
}

BlockCapacities capacities_of(const CircuitCounts& circuits) {
  BlockCapacities capacities(circuits.blocks());
  std::ranges::copy(circuits.values(), capacities.values().begin());
  return capacities;
}

}  // namespace podsim
