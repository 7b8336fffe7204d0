// The stages that algorithms are made of.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "collectives/collective.h"
#include "collectives/program.h"

namespace podsim {

enum class Phase : std::uint8_t {
  reduce_scatter,  // member i ends with everyone's sum of block i
  all_gather,      // member i starts with block i, and all end with all
  all_reduce,      // one after the other
};

std::string_view name_of(Phase phase);

/// Of an all-reduce, an all-gather or a reduce-scatter.
Phase phase_of(Collective collective);

/// The chunks that a team works on: one block of consecutive chunks for each member.
struct Blocks {
  std::uint32_t part = 0;
  std::uint64_t first_chunk = 0;
  std::uint64_t short_by = 0;  // how many fewer chunks its blocks have than the stage makes room for
};

struct Teams {
  std::uint32_t count = 1;
  std::uint32_t size = 2;
  std::function<std::vector<Chip>(std::uint32_t team)> members;
  std::function<Blocks(std::uint32_t team)> blocks;
  std::uint64_t block_chunks = 1;
};

/// `count` teams of `size` consecutive chips from `first` on, which all work on the whole of one part.
Teams consecutive_teams(Chip first, std::uint32_t count, std::uint32_t size, std::uint32_t part,
                        std::uint64_t block_chunks);

/// Passes blocks round each team. `part` is any of the teams' parts, which must be alike.
Stage ring_stage(Phase phase, const Teams& teams, const Part& part);

/// Sends each block straight to, or from, its owner. Not for Phase::all_reduce, which takes two.
Stage exchange_stage(Phase phase, const Teams& teams, const Part& part);

/// Adds `count` consecutive chunks.
void append_chunks(Payload& payload, std::uint64_t first, std::uint64_t count);

}  // namespace podsim
