#pragma once

#include <vector>

#include "collectives/program.h"
#include "workloads/msccl/chunk_algorithm.h"

namespace podsim::msccl {

/// A transfer for each step that sends, and a delay of no length for each other, without a library's costs. Rank r runs
/// on `chips[r]`. The steps must be ordered.
Program program_of(const ChunkAlgorithm& algorithm, Bytes size, const std::vector<Chip>& chips);

}  // namespace podsim::msccl
