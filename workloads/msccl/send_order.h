// Puts the hops of a SendGraph in order, by list scheduling. A thread block takes its steps strictly in turn, so a send
// that is listed before its data can be there leaves the connection idle.
//
// Each of a connection's parallel thread blocks sends one message at a time. Of those that are ready, it takes the one
// that is due first if all routes advance equally fast, where a message is due earlier for each hop that it has still
// to make.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "workloads/msccl/send_graph.h"

namespace podsim::msccl {

/// How long each block of a connection takes, in any one unit of time.
struct ConnectionPace {
  double per_chunk = 1;
  double latency = 0;
  std::uint32_t parallel_blocks = 1;
};

using PaceBetween = std::function<ConnectionPace(std::uint32_t from_rank, std::uint32_t to_rank)>;

/// The start or the arrival of a hop.
struct HopEvent {
  std::uint32_t hop = 0;  // an index into SendGraph::hops
  bool arrives = false;

  // The rest is only for a start.
  std::uint32_t parallel_block = 0;       // which of the connection's blocks sends it
  std::optional<std::uint32_t> paced_by;  // an earlier hop of the same sender, on another connection, to wait for
};

/// Returns the start and the arrival of every hop, in the order of time. With a `window`, each send also waits for one
/// of its rank's sends that arrived at least that long before. No connection can then get far ahead of the others.
std::vector<HopEvent> order_sends(const SendGraph& graph, const PaceBetween& pace_between,
                                  std::optional<double> window);

}  // namespace podsim::msccl
