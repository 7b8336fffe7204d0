// Matches and orders the steps of an MSCCL algorithm. Sends pair with receives in order, for each sender, receiver and
// channel. A send does not wait for its receive to be posted.
#pragma once

#include "workloads/msccl/chunk_algorithm.h"

namespace podsim::msccl {

/// Fills in ChunkStep::sender and ChunkAlgorithm::order. Throws an InputError, which names the rank and the step, if a
/// step has no partner or the ranks deadlock.
void order_steps(ChunkAlgorithm& algorithm);

}  // namespace podsim::msccl
