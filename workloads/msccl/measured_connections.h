// Measures on the flow engine how fast a schedule's connections run, for order_sends.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <utility>

#include "workloads/msccl/fit_request.h"
#include "workloads/msccl/send_graph.h"

namespace podsim::msccl {

/// One connection of a schedule, while all of them send their whole loads at once.
struct MeasuredConnection {
  Bytes load;
  std::uint32_t parallel_blocks = 1;
  double seconds = 0;
  double latency_s = 0;
};

/// By the ranks of the sender and the receiver.
using MeasuredConnections = std::map<std::pair<std::uint32_t, std::uint32_t>, MeasuredConnection>;

/// Gives each connection blocks in proportion to its load, and at least one. By tier, the rank that sends or receives
/// most gets about `blocks_of_busiest`.
MeasuredConnections measure_connections(const SendGraph& graph, const FitRequest& request,
                                        std::array<double, tiers> blocks_of_busiest);

}  // namespace podsim::msccl
