// Reduce-scatter in ceil(log2 n) steps, each sending half of what is left twice as far, and all-gather in reverse.
// For a power of two, rank i trades with i xor distance, which keeps the large steps inside a domain. For any other
// count it sends to i + distance (Bruck's schedule), which takes no more bytes and no extra step.
#include <bit>
#include <numeric>

#include "collectives/algorithms.h"
#include "collectives/phases.h"

namespace podsim {
namespace {

/// One step, in which each rank sends to the rank `distance` away: a halving if `reduce`, and otherwise a doubling.
struct HalvingStep {
  std::uint32_t ranks;
  std::uint32_t distance;
  bool reduce;

  bool in_pairs() const { return std::has_single_bit(ranks); }
  std::uint32_t teams() const { return in_pairs() ? ranks / 2 : std::gcd(ranks, distance); }
  std::uint32_t blocks() const { return ceil_div(ranks - distance, 2 * distance); }

  std::vector<Chip> members(std::uint32_t team) const {
    if (in_pairs()) {
      const Chip lower = team / distance * 2 * distance + team % distance;
      return {lower, lower + distance};
    }
    std::vector<Chip> cycle{team};
    while (cycle.size() < ranks / teams()) {
      cycle.push_back((cycle.back() + (reduce ? distance : ranks - distance)) % ranks);
    }
    return cycle;
  }

  /// The blocks of every 2 x distance-th rank: from the receiver on when reducing, and from the sender when gathering.
  Payload payload(Chip from) const {
    Chip first = reduce ? from + distance : from;
    if (in_pairs()) first = (reduce ? from ^ distance : from) % (2 * distance);
    Payload payload{0, reduce};
    for (std::uint32_t block = 0; block < blocks(); ++block) {
      payload.chunks.push_back((first + block * 2 * distance) % ranks);
    }
    return payload;
  }
};

Program build_halving_doubling(const Request& request) {
  const std::uint32_t ranks = request.layout.chips;
  Program program;
  program.add(Part{request.size, ranks});
  const auto add = [&](const HalvingStep& step) {
    Stage stage{.name = step.reduce ? "halving" : "doubling",
                .teams = step.teams(),
                .team_size = ranks / step.teams(),
                .message = program.parts[0].size_of(step.blocks())};
    if (!program.stages.empty()) stage.after = {static_cast<StageId>(program.stages.size() - 1)};
    stage.members = [step](std::uint32_t team) { return step.members(team); };
    stage.payload = [step](const Send& send) { return step.payload(send.from); };
    program.add(std::move(stage));
  };
  const Phase phase = phase_of(request.collective);
  for (std::uint32_t distance = 1; phase != Phase::all_gather && distance < ranks; distance *= 2) {
    add({ranks, distance, true});
  }
  for (std::uint32_t distance = std::bit_floor(ranks - 1); phase != Phase::reduce_scatter && distance > 0;
       distance /= 2) {
    add({ranks, distance, false});
  }
  return program;
}

}  // namespace

std::vector<Algorithm> halving_doubling_algorithms() {
  using enum Collective;
  return {{"halving-doubling", all_reduce, build_halving_doubling},
          {"halving-doubling", all_gather, build_halving_doubling},
          {"halving-doubling", reduce_scatter, build_halving_doubling}};
}

}  // namespace podsim
