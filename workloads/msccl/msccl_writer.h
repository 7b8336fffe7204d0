// Writes collective algorithms in MSCCL's XML format.
#pragma once

#include <ostream>

#include "workloads/msccl/chunk_algorithm.h"

namespace podsim::msccl {

/// The algorithm's blocks must be sorted by rank. The file declares that it suits every size.
void write_msccl(const ChunkAlgorithm& algorithm, std::ostream& out);

}  // namespace podsim::msccl
