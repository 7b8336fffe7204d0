// Gives the ordered hops of a SendGraph to thread blocks, as an MSCCL algorithm.
//
// Each of a connection's parallel blocks faces a block on the receiver, and has a channel of its own. When the two are
// full they go on in new blocks, on another channel. Every block's steps follow one order of time, so the algorithm
// cannot deadlock, however small the runtime's FIFOs are.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "workloads/msccl/chunk_algorithm.h"
#include "workloads/msccl/send_order.h"

namespace podsim::msccl {

/// With `both_ways`, one block sends to a peer and receives from it, which halves the blocks. Two such blocks may send
/// to each other at once, so the FIFO must then hold all that is on its way in `events`. The result's steps have been
/// ordered by order_steps.
ChunkAlgorithm assign_blocks(const SendGraph& graph, const std::vector<HopEvent>& events, bool both_ways);

/// Says how a result of assign_blocks is past the runtime's limits, if it is: "300 thread blocks on rank 0, past...".
std::optional<std::string> runtime_limit_passed(const ChunkAlgorithm& algorithm);

}  // namespace podsim::msccl
