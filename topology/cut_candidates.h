// Where a given graph may be narrow. These only suggest sets of chips; cuts.h measures them.
#pragma once

#include <cstdint>
#include <vector>

#include "topology/fabric.h"

namespace podsim {

/// For a few of chip0's links, a key for each chip that is lower the more it lies on chip0's side of that link. On a
/// torus these halve each axis.
std::vector<std::vector<std::uint32_t>> bisection_keys(const Fabric& fabric);

/// By chip: those behind a bridge, those that only the slowest links join to the rest, those of a domain or of one
/// switch, and the chip with the least bandwidth.
std::vector<std::vector<bool>> cut_candidates(const Fabric& fabric);

}  // namespace podsim
