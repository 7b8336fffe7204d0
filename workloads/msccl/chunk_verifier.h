// Verifies an MSCCL algorithm by running it on symbols, in place and out of place as it declares. A chunk holds a
// 64-bit sum of the hashes of the input chunks that were added into it, so time and memory grow with the chunks moved,
// whatever the rank count.
//
// One order of the steps is enough, since every two that touch one chunk, unless both only read it, are shown to be
// ordered by the dependencies.
#pragma once

#include "workloads/msccl/chunk_algorithm.h"

namespace podsim::msccl {

/// Checks that `algorithm` computes its goal without races. Throws an InputError, which names the rank and the step, at
/// the first flaw, and adds a warning for anything that could not be checked. The steps must have been ordered by
/// order_steps.
void verify(ChunkAlgorithm& algorithm);

}  // namespace podsim::msccl
