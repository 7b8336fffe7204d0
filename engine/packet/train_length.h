// How many packets fast-forwarding sends as one train.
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

/// The packets in a train: the most for which the longest chain of steps stays within about 1% of its time. It is 1
/// for a short run, and where windows, losses or scarce credits count single packets. `forecast` is the flow engine's.
std::uint32_t train_length(const Fabric& fabric, const Program& program, const Outcome& forecast);

}  // namespace podsim
