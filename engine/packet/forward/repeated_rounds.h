// Skipping whole rounds of rings and pipelines: the test of whether every team repeats itself, and for how long it
// will.
//
// An endpoint's period is the time from the end of one round to the end of a later one, over the rounds between. It
// does not depend on where in a round a sample falls. A team repeats itself if its mean period is the same in two
// intervals, and no endpoint gains on the others by more than the noise between those intervals explains.
#pragma once

#include <array>
#include <span>

#include "engine/packet/forward/skip.h"
#include "engine/packet/host/progress.h"

namespace podsim {

using TeamSample = std::span<const TeamProgress>;

/// Whether no team began or finished between two samples.
bool same_teams(TeamSample before, TeamSample after);

/// The fewest rounds that any endpoint completed between two samples of the same teams.
std::uint32_t rounds_between(TeamSample before, TeamSample after);

/// Plans a skip from the last of three samples of the same teams. Every endpoint must have completed a round before
/// each sample. The skip is at most `longest`, and leaves each team its last rounds.
///
/// With `scale_out_is_full`, a scale-out link sets the pace. Steps within domains then cannot change it by running
/// ahead, and their periods are ignored.
Skip plan_round_skip(const std::array<TeamSample, 3>& samples, bool scale_out_is_full, Picoseconds longest);

}  // namespace podsim
