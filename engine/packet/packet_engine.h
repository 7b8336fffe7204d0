// A conservative parallel discrete-event simulation of every packet.
//
// Nodes are dealt to one partition for each thread. All advance together through windows as long as the least latency,
// skipping those with nothing to do, and meet once a window (turns.h). Time is integer picoseconds and ties break on
// stable keys, so results are identical at any thread count. The cost is about three events for each packet and hop.
#pragma once

#include <cstdint>

#include "collectives/program.h"
#include "engine/outcome.h"
#include "engine/packet/credits.h"
#include "topology/fabric.h"

namespace podsim {

inline constexpr double events_per_packet_hop = 3;

/// `forecast` is the flow engine's outcome for the same run. It scales the progress, and says whether latency is the
/// bottleneck. Throws a RunError, saying who waits for whom, if the network stalls.
Outcome run_packet_engine(const Fabric& fabric, const Program& program, const Outcome& forecast,
                          const EngineOptions& options);

/// How many of `available` threads have enough to do in a window.
int helpful_threads(const Fabric& fabric, const Outcome& forecast, int available);

}  // namespace podsim
