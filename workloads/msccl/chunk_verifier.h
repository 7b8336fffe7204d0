// Runs an algorithm on symbols, in place and out of place as it declares. A chunk holds a 64-bit sum of hashes of the
// input chunks that are in it, so time and memory follow the chunks moved, whatever the rank count.
//
// One order of the steps is enough, since every two that touch one chunk, unless both only read it, are shown to be
// ordered by the dependencies.
#pragma once

#include "workloads/msccl/chunk_algorithm.h"

namespace podsim::msccl {

/// Throws an InputError, which names the rank and the step, at the first flaw. Adds a warning for what it could not
/// check. The steps must be ordered.
void verify(ChunkAlgorithm& algorithm);

}  // namespace podsim::msccl
