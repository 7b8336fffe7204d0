// Sets of chips at which an imported graph may be narrow. These are only suggestions, which cuts.h measures.
#pragma once

#include <cstdint>
#include <vector>

#include "topology/fabric.h"

namespace podsim {

/// Returns several orders in which to halve the chips, one for each of the first few links from chip 0 to another
/// chip. Each holds a key for every chip, which is lower on chip 0's side of that link. On a torus they halve each
/// axis.
std::vector<std::vector<std::uint32_t>> bisection_keys(const Fabric& fabric);

/// Returns sets of chips, each as a flag for every chip: the chips behind a bridge, those that only the slowest links
/// join to the rest, those of one domain or one switch, and the chip with the least bandwidth.
std::vector<std::vector<bool>> cut_candidates(const Fabric& fabric);

}  // namespace podsim
