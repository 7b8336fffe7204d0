// Topology engineering: how many circuits each pair of blocks should have, for a given demand.
#pragma once

#include <cstdint>

#include "topology/engineering/block_matrix.h"

namespace podsim {

/// Returns the least bytes on the busiest circuit, one way, if circuits could be split into fractions.
double fractional_optimum(const BlockDemand& demand, std::uint32_t ports, bool transit);

/// Returns whole circuits for blocks of `ports` ports. Under `engineer_traffic` they are never slower than even ones.
/// The least transit breaks a tie, and after that even circuits win it.
///
/// Every pair with demand has a path, if even circuits give it one. Other pairs get a path only from ports that the
/// demand can spare, so other traffic may find none.
CircuitCounts engineer_circuits(const BlockDemand& demand, std::uint32_t ports, bool transit);

/// Returns circuits that are at most 1% slower for the demand than `target`, and keep many of `old`.
CircuitCounts keep_old_circuits(const BlockDemand& demand, std::uint32_t ports, bool transit,
                                const CircuitCounts& target, const CircuitCounts& old);

}  // namespace podsim
