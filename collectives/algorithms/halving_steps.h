// Reduce-scatter in ceil(log2 n) steps, each sending half of what is left twice as far, and all-gather in reverse.
// Either moves a ring's bytes, for any n, and the farthest peer gets the least.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "collectives/phases.h"

namespace podsim {

/// Whom member i of a team sends to, in the step of each distance.
enum class HalvingPeers : std::uint8_t {
  shifted,  // i + distance when halving, and i - distance when doubling, modulo the team's size (Bruck's schedule)
  paired,   // i xor distance if the team's size is a power of two, and otherwise as `shifted`
};

/// Like Teams, but it names one member at a time, since a step splits each team into many small ones. The defaults
/// describe one team of a whole group, working on all of part 0.
struct HalvingTeams {
  std::uint32_t count = 1;
  std::uint32_t size = 2;
  std::function<Chip(std::uint32_t team, std::uint32_t position)> member = [](std::uint32_t, Chip chip) {
    return chip;
  };
  std::function<Blocks(std::uint32_t team)> blocks = [](std::uint32_t) { return Blocks{}; };
  std::uint64_t block_chunks = 1;  // the chunks in a full block
};

/// Adds a stage for each step of the phase, the first of which follows `after`. Returns the last stage. The teams have
/// at least two members, and all work on the same part.
StageId add_halving_steps(Phase phase, HalvingPeers peers, const HalvingTeams& teams, std::vector<StageId> after,
                          Program& program);

}  // namespace podsim
