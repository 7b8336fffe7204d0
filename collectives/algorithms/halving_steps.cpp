#include "collectives/algorithms/halving_steps.h"

#include <bit>
#include <memory>
#include <numeric>
#include <utility>

namespace podsim {
namespace {

/// One step, in which each member of a team sends to the one `distance` away: a halving if `reduce`, and otherwise a
/// doubling. The sends form cycles of equal length, which are pairs if `in_pairs`.
struct HalvingStep {
  std::uint32_t size;
  std::uint32_t distance;
  bool reduce;
  bool in_pairs;

  std::uint32_t cycles() const { return in_pairs ? size / 2 : std::gcd(size, distance); }
  std::uint32_t blocks() const { return ceil_div(size - distance, 2 * distance); }

  /// The position in the team of a cycle's member number `index`.
  std::uint32_t position(std::uint32_t cycle, std::uint32_t index) const {
    if (in_pairs) return (cycle / distance * 2 + index) * distance + cycle % distance;
    return static_cast<std::uint32_t>((cycle + std::uint64_t{index} * (reduce ? distance : size - distance)) % size);
  }

  /// Block number `index` of a message. A message has the blocks of every 2 x distance-th member: from the receiver on
  /// when reducing, and from the sender on when gathering.
  std::uint32_t block(std::uint32_t from, std::uint32_t index) const {
    std::uint32_t first = reduce ? from + distance : from;
    if (in_pairs) first = (reduce ? from ^ distance : from) % (2 * distance);
    return (first + index * 2 * distance) % size;
  }
};

/// Each cycle of each team is one ring of the stage.
Stage halving_stage(const HalvingStep& step, const std::shared_ptr<const HalvingTeams>& teams, const Part& part) {
  const std::uint32_t cycles = step.cycles();
  Stage stage{.name = step.reduce ? "halving" : "doubling",
              .teams = teams->count * cycles,
              .team_size = step.size / cycles,
              .message = part.size_of(step.blocks() * teams->block_chunks)};
  stage.members = [=](std::uint32_t ring) {
    std::vector<Chip> members(step.size / cycles);
    for (std::uint32_t index = 0; index < members.size(); ++index) {
      members[index] = teams->member(ring / cycles, step.position(ring % cycles, index));
    }
    return members;
  };
  stage.payload = [=](const Send& send) {
    const Blocks blocks = teams->blocks(send.team / cycles);
    const std::uint64_t chunks = teams->block_chunks - blocks.short_by;
    const std::uint32_t from = step.position(send.team % cycles, send.from_position);
    Payload payload{blocks.part, step.reduce};
    for (std::uint32_t index = 0; index < step.blocks(); ++index) {
      append_chunks(payload, blocks.first_chunk + step.block(from, index) * chunks, chunks);
    }
    return payload;
  };
  return stage;
}

}  // namespace

StageId add_halving_steps(Phase phase, HalvingPeers peers, const HalvingTeams& teams, std::vector<StageId> after,
                          Program& program) {
  const auto shared_teams = std::make_shared<const HalvingTeams>(teams);
  const bool in_pairs = peers == HalvingPeers::paired && std::has_single_bit(teams.size);
  const auto add = [&](std::uint32_t distance, bool reduce) {
    Stage stage =
        halving_stage({teams.size, distance, reduce, in_pairs}, shared_teams, program.parts[teams.blocks(0).part]);
    stage.after = after;
    after = {program.add(std::move(stage))};
  };
  for (std::uint32_t distance = 1; phase != Phase::all_gather && distance < teams.size; distance *= 2) {
    add(distance, true);
  }
  for (std::uint32_t distance = std::bit_floor(teams.size - 1); phase != Phase::reduce_scatter && distance > 0;
       distance /= 2) {
    add(distance, false);
  }
  return after.front();
}

}  // namespace podsim
