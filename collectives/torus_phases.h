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

/// Adds the stages between a channel's reduce-scatter and its all-gather, when chip i of each torus holds block i of
/// `part`. They must follow `after`. Returns the stages that the all-gather must follow.
using MiddleStages = std::function<std::vector<StageId>(std::uint32_t part, const std::vector<StageId>& after)>;

/// Adds, for each channel, a reduce-scatter in every torus, the `middle` stages and an all-gather. It leaves out the
/// phase that the collective does not have. Each chip's block has `block_chunks` chunks.
void add_torus_channels(const Request& request, std::uint64_t block_chunks, const MiddleStages& middle,
                        Program& program);

}  // namespace podsim
