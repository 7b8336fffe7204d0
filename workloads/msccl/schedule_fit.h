// Finds the MSCCL algorithm that follows a schedule best at one size.
//
// Finer messages fill the trees and paths sooner, but take more steps, each with its latency. So the messages are
// halved again and again, and each algorithm is replayed on the flow engine.
//
// A schedule needs each connection to get a share of a link in proportion to its load, but thread blocks share a link
// equally. Where that costs time, the search gives busy connections several blocks, and then paces each rank's sends.
#pragma once

#include <cstdint>

#include "workloads/msccl/chunk_algorithm.h"
#include "workloads/msccl/fit_request.h"
#include "workloads/msccl/send_graph.h"

namespace podsim::msccl {

/// The most hops in an algorithm that podsim writes. The file then stays within what podsim
/// reads.
inline constexpr std::uint64_t most_exported_hops = 1U << 19;

struct FittedAlgorithm {
  ChunkAlgorithm algorithm;
  double replay_s = 0;
};

/// The result is within the runtime's limits unless even the coarsest algorithm is past them. Throws an InputError if
/// that has more than `most_exported_hops`.
FittedAlgorithm fit_schedule(const MergedSchedule& schedule, const FitRequest& request);

}  // namespace podsim::msccl
