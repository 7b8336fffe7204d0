// Turns an MSCCL algorithm into a Program.
#pragma once

#include <vector>

#include "collectives/program.h"
#include "workloads/msccl/chunk_algorithm.h"

namespace podsim::msccl {

/// Builds the program that runs `algorithm` on a buffer of `size`, with rank r on `chips[r]`. Each step that sends
/// becomes a transfer, and each other step a delay of no length. No library costs are added. The steps must have been
/// ordered by order_steps.
Program program_of(const ChunkAlgorithm& algorithm, Bytes size, const std::vector<Chip>& chips);

}  // namespace podsim::msccl
