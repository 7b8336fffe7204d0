// Folding: simulating one chip in place of a whole torus.
//
// Where a torus and a program look the same from every chip, one chip whose links feed its own inputs behaves exactly
// like all of them. What it sends to a neighbour is what its opposite neighbour sends to it.
#pragma once

#include "collectives/program.h"
#include "engine/outcome.h"
#include "topology/fabric.h"

namespace podsim {

/// Whether the fabric is one uniform torus without faults, and the program looks the same from every chip.
bool can_fold(const Fabric& fabric, const Program& program);

/// The fabric of one chip, with each axis's two ports wired to each other.
Fabric fold(const Fabric& fabric);

/// The program in which each stage simulates only the first member of its first team.
Program fold(Program program);

/// Copies the detail of a folded run to every link and chip of the whole `fabric`.
Detail unfold(const Detail& folded, const Fabric& fabric);

}  // namespace podsim
