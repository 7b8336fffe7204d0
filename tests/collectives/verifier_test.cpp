#include "collectives/verifier.h"

#include "tests/support/catch.h"
#include "tests/support/fabrics.h"

namespace podsim::test {
namespace {

constexpr std::uint64_t odd_size = 1'000'003;

std::string flaw_in(const Program& program, const Algorithm& algorithm, const Rig& rig,
                    std::uint64_t bytes = odd_size) {
  return find_flaw(program, algorithm.collective, rig.groups(algorithm).grouping, {bytes}).value_or("");
}

/// Changes the payload of one send in the stage's first team.
template <typename Change>
void tamper(Stage& stage, std::uint32_t position, std::uint32_t round, const Change& change) {
  stage.payload = [=, honest = stage.payload](const Send& send) {
    Payload payload = honest(send);
    if (send.team == 0 && send.from_position == position && send.round == round) change(payload);
    return payload;
  };
}

void remove_needed_edge(Stage& stage, Collective collective, Random& random) {
  std::vector<PipelineEdge> edges = *stage.edges;
  // The last edge of an in-switch all-gather brings the owner a spare copy of its own piece.
  const std::size_t needed = edges.size() - (collective == Collective::all_gather ? 1 : 0);
  edges.erase(edges.begin() + random.below(needed));
  stage.edges = std::make_shared<const std::vector<PipelineEdge>>(edges);
}

}  // namespace

TEST_CASE("every algorithm is right on every fabric at every size", "[collectives]") {
  for (const std::string& line : assorted_fabrics()) {
    const Rig rig(line);
    for (const Algorithm* algorithm : rig.usable()) {
      for (const std::uint64_t bytes : std::initializer_list<std::uint64_t>{0, 1, 7, odd_size, 1ULL << 40}) {
        CAPTURE(line, name_of(algorithm->collective), algorithm->name, bytes);
        CHECK(flaw_in(rig.program(*algorithm, bytes), *algorithm, rig, bytes).empty());
      }
    }
  }
}

TEST_CASE("the largest twisted tori that the verifier takes are right", "[collectives][slow]") {
  for (const char* line : {"tpu-v4 shape=4x8x8 twist=true", "tpu-v4 shape=8x4x4 twist=true", "tpu-v4 shape=8x8x8",
                           "ideal-torus shape=5x10x10 twist=true"}) {
    const Rig rig(line);
    for (const Algorithm* algorithm : rig.usable()) {
      CAPTURE(line, name_of(algorithm->collective), algorithm->name);
      CHECK(flaw_in(rig.program(*algorithm, odd_size), *algorithm, rig).empty());
    }
  }
}

TEST_CASE("a hierarchical all-reduce is right where runs of different lengths share a stage", "[collectives]") {
  const Rig rig("h100 scale_up.chips=81 ranks=161 scale_out.wiring=top-of-rack");
  CHECK(flaw_in(rig.program(algorithm_named("hierarchical", Collective::all_reduce), odd_size),
                algorithm_named("hierarchical", Collective::all_reduce), rig)
            .empty());
}

TEST_CASE("the verifier rejects any schedule with one send broken", "[collectives]") {
  Random random(7);
  for (const std::string& line : assorted_fabrics()) {
    const Rig rig(line);
    if (rig.fabric.chips() == 1) continue;
    for (const Algorithm* algorithm : rig.usable()) {
      Program program = rig.program(*algorithm, odd_size);
      Stage& stage = program.stages[random.below(program.stages.size())];
      const std::uint32_t position = random.below(stage.team_size);
      const std::uint32_t round = random.below(stage.rounds);
      // Outside an all-reduce, some wrong payload does no harm: a spare copy, or a sum with nothing.
      if (algorithm->collective != Collective::all_reduce && algorithm->collective != Collective::all_to_all &&
          !stage.edges) {
        continue;
      }
      const std::uint32_t damage = stage.edges ? 2 + random.below(2) : random.below(3);
      if (damage == 3) remove_needed_edge(stage, algorithm->collective, random);
      if (damage == 0) tamper(stage, position, round, [](Payload& payload) { payload.chunks.pop_back(); });
      if (damage == 1) tamper(stage, position, round, [](Payload& payload) { payload.reduce = !payload.reduce; });
      if (damage == 2) stage.message.count = (stage.message.count - 1) / 2;
      CAPTURE(line, name_of(algorithm->collective), algorithm->name, damage);
      CHECK(!flaw_in(program, *algorithm, rig).empty());
    }
  }
}

TEST_CASE("the verifier names each kind of flaw", "[collectives]") {
  const Rig rig("h100 ranks=16");
  const Algorithm algorithm = algorithm_named("hierarchical", Collective::all_reduce);
  Program program = rig.program(algorithm, odd_size);
  std::string expected;
  SECTION("a round too few") {
    --program.stages.back().rounds;
    expected = "wrong contributions to chunk";
  }
  SECTION("a result added to a partial sum") {
    tamper(program.stages.back(), 3, 0, [](Payload& payload) { payload.reduce = true; });
    expected = "twice";
  }
  SECTION("a missing dependency") {
    program.stages[1].after.clear();
    expected = "without waiting for stage 0";
  }
  SECTION("a part of the buffer left out") {
    --program.parts[0].bytes.count;
    expected = "cover 1000002 of 1000003";
  }
  CHECK_THAT(flaw_in(program, algorithm, rig), says(expected));
}

}  // namespace podsim::test
