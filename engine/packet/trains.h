// How many packets fast-forwarding sends as one train, and whether a run in trains can be believed.
//
// A train is a run of one message's packets that take the same path back to back, and cost the events of one. A switch
// forwards it as soon as its first packet is in. Trains interleave and spread over paths more coarsely than packets,
// which can change each step of a collective by about the time of a train.
#pragma once

#include <cstdint>

#include "collectives/program.h"
#include "engine/outcome.h"
#include "topology/fabric.h"

namespace podsim {

/// Shorter trains are not worth a try.
inline constexpr std::uint32_t shortest_train = 8;

/// The packets in a train: the most for which the longest chain of steps stays within about 1% of its time. It is 1
/// for a short run, and where windows, losses or scarce credits count single packets. `forecast` is the flow engine's.
std::uint32_t train_length(const Fabric& fabric, const Program& program, const Outcome& forecast);

/// Whether trains may wait for credits. Their buffers are deeper than those of packets, which hides how a blocked
/// link holds up others, unless every sender's traffic is even and dwarfs the buffers, or is a pipeline,
/// which has few chunks under way.
bool trains_may_wait_for_credits(const Fabric& fabric, const Program& program, std::uint32_t train);

/// Whether each chain of stages took about as long in trains as forecast. If one did not, either the trains are too
/// coarse or packets have an effect of their own, and only shorter trains or single packets can tell which.
bool trains_match_forecast(const Program& program, const Outcome& forecast, const Outcome& in_trains);

}  // namespace podsim
