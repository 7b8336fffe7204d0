// Hamiltonian cycles of a torus, for the ring algorithm.
#pragma once

#include <vector>

#include "topology/lattice.h"
#include "topology/link.h"

namespace podsim {

/// Cycles that each list every chip once. If every axis wraps, there is one cycle for each axis, and together they use
/// each link once. Otherwise, or if the search for those fails, there is one cycle. Its hops join neighbours, except
/// that the closing hop is longer where every side is odd or there is only one axis.
std::vector<std::vector<Chip>> torus_cycles(const Lattice& torus);

}  // namespace podsim
