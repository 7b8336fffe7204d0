// Numbers of circuits between blocks: the even ones, and which blocks they join.
#pragma once

#include <cstdint>

#include "topology/engineering/block_matrix.h"

namespace podsim {

/// Returns counts that differ by at most one. They use every port, but for one if `blocks` and `ports` are both odd.
/// With fewer ports than other blocks, the circuits are chosen so that one transit reaches many blocks.
CircuitCounts even_circuits(std::uint32_t blocks, std::uint32_t ports);

/// Returns even circuits within each connected component of the demand, and none between the components.
CircuitCounts component_meshes(const BlockDemand& demand, std::uint32_t ports);

/// Returns whether two blocks have a circuit, or with `transit` a neighbour in common.
bool are_joined(const CircuitCounts& circuits, std::uint32_t from, std::uint32_t to, bool transit);

std::size_t unjoined_pairs(const CircuitCounts& circuits, bool transit);

inline bool joins_every_pair(const CircuitCounts& circuits, bool transit) {
  return unjoined_pairs(circuits, transit) == 0;
}

/// Returns the fewest ports of a block with which even circuits join every pair of blocks.
std::uint32_t fewest_ports(std::uint32_t blocks, bool transit);

/// Adds circuits between two blocks, or takes them away.
inline void add_circuits(CircuitCounts& circuits, std::uint32_t one, std::uint32_t other, int count) {
  circuits(other, one) = circuits(one, other) += count;
}

std::uint32_t ports_in_use(const CircuitCounts& circuits, std::uint32_t block);

BlockCapacities capacities_of(const CircuitCounts& circuits);

}  // namespace podsim
