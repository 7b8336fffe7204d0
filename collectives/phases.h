// Reduce-scatter and all-gather as ring or exchange stages: the building blocks of most algorithms.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "collectives/collective.h"
#include "collectives/program.h"

namespace podsim {

/// What a stage does to the blocks of its team.
enum class Phase : std::uint8_t {
  reduce_scatter,  // member i ends with the sum of everyone's block i
  all_gather,      // member i starts with block i, and every member ends with every block
  all_reduce,      // a reduce-scatter, and then an all-gather
};

std::string_view name_of(Phase phase);

/// The phase that does the work of an all-reduce, an all-gather or a reduce-scatter.
Phase phase_of(Collective collective);

/// The chunks that a team works on: one block of consecutive chunks for each member.
struct Blocks {
  std::uint32_t part = 0;         // an index into Program::parts
  std::uint64_t first_chunk = 0;  // where block 0 begins in that part
  std::uint64_t short_by = 0;     // how many chunks fewer than Teams::block_chunks each block has
};

/// The teams of a stage: `count` of them, each with `size` members.
struct Teams {
  std::uint32_t count = 1;
  std::uint32_t size = 2;
  std::function<std::vector<Chip>(std::uint32_t team)> members;  // a team's chips, by position
  std::function<Blocks(std::uint32_t team)> blocks;
  std::uint64_t block_chunks = 1;  // the chunks in a full block, which sets the message size
};

/// `count` teams of `size` consecutive chips from `first` on, which all work on the whole of one part.
Teams consecutive_teams(Chip first, std::uint32_t count, std::uint32_t size, std::uint32_t part,
                        std::uint64_t block_chunks);

/// A stage that passes blocks round each team's ring. A part is a share of the buffer (see program.h). Only the size of
/// `part`'s chunks is used, so all the teams' parts must be of that size.
Stage ring_stage(Phase phase, const Teams& teams, const Part& part);

/// A stage that sends each block straight to, or from, its owner. Phase::all_reduce is not allowed: it takes two
/// stages.
Stage exchange_stage(Phase phase, const Teams& teams, const Part& part);

/// Adds `count` consecutive chunks to a payload, from chunk `first` on.
void append_chunks(Payload& payload, std::uint64_t first, std::uint64_t count);

}  // namespace podsim
