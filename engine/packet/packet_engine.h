// The packet engine: a conservative parallel discrete-event simulation of every packet.
//
// The nodes are divided into one partition for each thread (partition.h). All partitions advance together through
// windows of time as long as the least link latency, skip the windows without events, and synchronize once a window
// (window_barrier.h). Time is in integer picoseconds and ties break on stable keys, so results are identical at any
// thread count.
#pragma once

#include <cstdint>

#include "collectives/program.h"
#include "engine/outcome.h"
#include "topology/fabric.h"

namespace podsim {

/// About how many events one packet costs on one link: its arrival, the sender's wake-up and a credit.
inline constexpr double events_per_packet_hop = 3;

/// Runs a program. `forecast` is the flow engine's outcome for the same run, which scales the progress reports and
/// helps to name the bottleneck. Throws a RunError that says who waits for whom if the network stalls.
Outcome run_packet_engine(const Fabric& fabric, const Program& program, const Outcome& forecast,
                          const EngineOptions& options);

/// Whether EngineOptions::fast_forward may skip anything on this fabric. It cannot under RoCE with a loss rate, where
/// rare timeouts set the time.
bool can_fast_forward(const Fabric& fabric);

/// How many of the `available` threads would have enough work in each window to be worth using. At least one.
int helpful_threads(const Fabric& fabric, const Outcome& forecast, int available);

}  // namespace podsim
