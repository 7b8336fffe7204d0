// Cycles through every chip of a torus.
#pragma once

#include <vector>

#include "topology/lattice.h"
#include "topology/link.h"

namespace podsim {

/// Where every axis wraps: one cycle for each axis, which between them use each link once.
/// Otherwise one cycle, of neighbours except that it closes with a longer hop where every side is odd or there is only
/// one axis.
std::vector<std::vector<Chip>> torus_cycles(const Lattice& torus);

}  // namespace podsim
