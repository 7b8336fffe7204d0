// Reduce-scatter and all-gather inside tori, along one axis after another.
//
// The buffer is split into two channels for each axis. Each starts on its own axis and goes its own way round, so all
// ports work at once. A block is named by the displacement from its sender to its owner. The box of a torus's sides
// reaches every chip exactly once with or without a twist, so a twisted torus runs the very same schedule: k - 1 rounds
// along a short axis, although its rings are 2k long.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "collectives/algorithms.h"

namespace podsim {

/// Adds stages that come after `after`, where chip i of each torus holds block i of `part`. Returns the last of them.
using MiddleStages = std::function<std::vector<StageId>(std::uint32_t part, const std::vector<StageId>& after)>;

/// For each channel: a reduce-scatter in every torus, the interlude, and an all-gather; those of them that the
/// collective has.
void add_torus_channels(const Request& request, std::uint64_t block_chunks, const MiddleStages& middle,
                        Program& program);

}  // namespace podsim
