#include "collectives/phases.h"

#include <numeric>

#include "core/error.h"

namespace podsim {
namespace {

Payload block_payload(const Teams& teams, std::uint32_t team, std::uint32_t block, bool reduce) {
  const Blocks blocks = teams.blocks(team);
  Payload payload{blocks.part, reduce};
  const std::uint64_t chunks = teams.block_chunks - blocks.short_by;
  append_chunks(payload, blocks.first_chunk + block * chunks, chunks);
  return payload;
}

Stage stage_of(Pattern pattern, Phase phase, const Teams& teams, const Part& part) {
  return {.name = name_of(phase),
          .pattern = pattern,
          .teams = teams.count,
          .team_size = teams.size,
          .message = part.size_of(teams.block_chunks),
          .members = teams.members};
}

}  // namespace

std::string_view name_of(Phase phase) {
  return std::array{"reduce-scatter", "all-gather", "all-reduce"}.at(static_cast<std::size_t>(phase));
}

Phase phase_of(Collective collective) {
  if (collective == Collective::all_reduce) return Phase::all_reduce;
  return collective == Collective::all_gather ? Phase::all_gather : Phase::reduce_scatter;
}

void append_chunks(Payload& payload, std::uint64_t first, std::uint64_t count) {
  for (std::uint64_t chunk = first; chunk < first + count; ++chunk) payload.chunks.push_back(chunk);
}

Teams consecutive_teams(Chip first, std::uint32_t count, std::uint32_t size, std::uint32_t part,
                        std::uint64_t block_chunks) {
  const auto members = [=](std::uint32_t team) {
    std::vector<Chip> chips(size);
    std::iota(chips.begin(), chips.end(), first + team * size);
    return chips;
  };
  return {count, size, members, [=](std::uint32_t) { return Blocks{part, 0}; }, block_chunks};
}

// In round k of a reduce-scatter, member i sends block i - k - 1, so block i's last stop is member i.
// An all-gather simply counts on from there.
Stage ring_stage(Phase phase, const Teams& teams, const Part& part) {
  const std::uint32_t steps = teams.size - 1;
  Stage stage = stage_of(Pattern::ring, phase, teams, part);
  stage.rounds = phase == Phase::all_reduce ? 2 * steps : steps;
  stage.payload = [=](const Send& send) {
    const std::uint32_t round = send.round + (phase == Phase::all_gather ? steps : 0);
    return block_payload(teams, send.team, (send.from_position + 2 * teams.size - round - 1) % teams.size,
                         round < steps);
  };
  return stage;
}

Stage exchange_stage(Phase phase, const Teams& teams, const Part& part) {
  ensure(phase != Phase::all_reduce, "an exchange has one round");
  const bool reduce = phase == Phase::reduce_scatter;
  Stage stage = stage_of(Pattern::exchange, phase, teams, part);
  stage.payload = [=](const Send& send) {
    return block_payload(teams, send.team, reduce ? send.to_position : send.from_position, reduce);
  };
  return stage;
}

}  // namespace podsim
