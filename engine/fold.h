// Folding: where a torus and a program look the same from every chip, one chip whose links feed its own inputs behaves
// exactly like all of them. What it sends to a neighbour is what its opposite neighbour sends to it.
#pragma once

#include "collectives/program.h"
#include "engine/outcome.h"
#include "topology/fabric.h"

namespace podsim {

bool can_fold(const Fabric& fabric, const Program& program);

Fabric fold(const Fabric& fabric);
Program fold(Program program);

/// The detail of every link and chip of `fabric`, from that of its folded run.
Detail unfold(const Detail& folded, const Fabric& fabric);

}  // namespace podsim
