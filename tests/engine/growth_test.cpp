// Guards the shortcuts that keep large runs linear. Each is held to its reference, and its work is counted.
#include <numeric>

#include "collectives/lower_bound.h"
#include "collectives/uneven.h"
#include "engine/flow/alike_stages.h"
#include "engine/flow/flow_engine.h"
#include "engine/flow/pruning_bound.h"
#include "engine/flow/stream_cache.h"
#include "tests/support/catch.h"
#include "tests/support/fabrics.h"

namespace podsim::test {
namespace {

/// Returns how often the links' loads are added to in an all-to-all of each of the line's groups.
std::uint64_t additions_of_all_to_all(const std::string& line) {
  const Rig rig(line + " collective=all-to-all");
  const Stage stage = rig.program(algorithm_named("direct", Collective::all_to_all), 1 << 30).stages.at(0);
  Load load(rig.fabric.links().size(), 0, 1);
  for (std::uint32_t team = 0; team < stage.teams; ++team) rig.fabric.add_exchange(stage.members(team), load);
  return load.additions();
}

/// The line of an ns-3 link list: servers of 8 chips, a leaf for each rail of 32 servers, and 4 spines.
std::string rail_list(std::uint32_t chips) {
  const std::uint32_t first_leaf = chips + chips / 8;
  const std::uint32_t first_spine = first_leaf + chips / 32;
  std::string list =
      fmt::format("{} 8 {} {} {} H100\n", first_spine + 4, chips / 8, chips / 32 + 4, 2 * chips + chips / 8);
  for (Node node = chips; node < first_spine + 4; ++node) list += fmt::format("{} ", node);
  for (Chip chip = 0; chip < chips; ++chip) {
    list += fmt::format("\n{0} {1} 3600Gbps 25ns 0\n{0} {2} 400Gbps 500ns 0", chip, chips + chip / 8,
                        first_leaf + chip / 256 * 8 + chip % 8);
  }
  for (Node leaf = first_leaf; leaf < first_spine; ++leaf) {
    for (Node spine = 0; spine < 4; ++spine) list += fmt::format("\n{} {} 3200Gbps 500ns 0", leaf, first_spine + spine);
  }
  std::ranges::replace(list, ' ', '\t');
  return "ideal-switch graph=" + list + "\n";
}

Program skewed_program(const Rig& rig, double bytes) {
  const Grouping& grouping = rig.call.groups.grouping();
  PairSizes sizes{std::make_shared<const std::vector<double>>(zipf_shares(grouping.size, 0.7)), grouping.size, bytes,
                  std::vector<std::uint32_t>(rig.fabric.chips())};
  for (std::uint32_t group = 0; group < grouping.count(); ++group) {
    for (std::uint32_t position = 0; position < grouping.size; ++position)
      sizes.position_of_chip[grouping.member(group, position)] = position;
  }
  Program program = rig.program(algorithm_named("direct", Collective::all_to_all), 1 << 20);
  make_uneven(program, std::make_shared<const PairSizes>(std::move(sizes)), {});
  return program;
}

void check_same_outcome(const Outcome& fast, const Outcome& reference) {
  CHECK_THAT(fast.time_s, near(reference.time_s));
  CHECK_THAT(fast.packet_hops, near(reference.packet_hops));
  const auto are_close = [](double one, double other) { return std::abs(one - other) <= 1e-9 * other; };
  CHECK(std::ranges::equal(fast.detail.link_bytes, reference.detail.link_bytes, are_close));
  CHECK(std::ranges::equal(fast.detail.finish_s, reference.detail.finish_s, are_close));
}

}  // namespace

TEST_CASE("a small group's hashed exchange costs only its own pairs", "[engine]") {
  // Each of a group's 8 members has a NIC both ways, and each of its 56 pairs crosses at most 4 links between switches.
  CHECK(additions_of_all_to_all("roce ranks=4096 group_size=8 group_stride=512 scale_out.balancing=ecmp "
                                "scale_out.queue_pairs=1") <= 512 * (16 + 56 * 4));
}

TEST_CASE("on a link list, an all-reduce does not route all pairs", "[engine]") {
  const Rig rig(rail_list(512));
  const Program direct = rig.program(algorithm_named("direct", Collective::all_reduce), 1 << 30);
  CHECK(pruning_bound_s(rig.fabric, direct) > rig.simulate().outcome.time_s);
  CHECK(pruning_bound_s(rig.fabric, direct) <= run_flow_engine(rig.fabric, direct, {}).time_s);
}

TEST_CASE("a sprayed exchange on a link list is routed once for each leaf", "[engine]") {
  // For each of 16 leaves: 512 NICs, 15 x 4 links up, 4 down and 32 to its chips. In a server, two links for each pair.
  CHECK(additions_of_all_to_all(rail_list(512) + " scale_out.balancing=spray") <=
        16 * (512 + 60 + 4 + 32) + 64 * 56 * 2);
}

TEST_CASE("a skewed all-to-all asks for one size for each rank", "[engine]") {
  for (const char* line : {"tpu-v7 ranks=1024", "h100 ranks=1024"}) {
    const Rig rig(line);
    Program program = skewed_program(rig, 1e9);
    std::size_t asked = 0;
    program.stages.at(0).size_between = [&asked, size = program.stages[0].size_between](Chip from, Chip to) {
      ++asked;
      return size(from, to);
    };
    run_flow_engine(rig.fabric, program, {});
    LowerBound(rig.fabric).seconds(program);
    CHECK(asked == 2 * 1024);

    std::vector<Chip> chips(1024);
    std::iota(chips.begin(), chips.end(), 0);
    Load load(rig.fabric.links().size(), 0, 1);
    const Network& network = rig.fabric.network(rig.fabric.tier_between(0, 1023));
    CHECK(network.add_uneven_exchange(rig.fabric, with_unit_weights(chips), load).has_value());
    CHECK(load.additions() <= rig.fabric.links().size());
  }
}

TEST_CASE("a skewed all-to-all has the loads and the bound of its pairs", "[engine]") {
  Random random(7);
  for (const std::string& line : assorted_fabrics()) {
    const Rig rig(line);
    const double bytes = random.pick({1e6, 1e12});  // the second has messages of more than 32 bits
    CAPTURE(line, bytes);
    const Program program = skewed_program(rig, bytes);
    Program by_pairs = program;
    for (Stage& stage : by_pairs.stages) stage.sized_by_receiver = false;
    check_same_outcome(run_flow_engine(rig.fabric, program, {.detail = true}),
                       run_flow_engine(rig.fabric, by_pairs, {.detail = true}));
    const LowerBound bound(rig.fabric);
    CHECK_THAT(bound.seconds(program), near(bound.seconds(by_pairs)));
  }
}

TEST_CASE("alike stages are routed together, and keep few constraints", "[engine]") {
  // Six parts each have 6 stages in the torus and 2 x log2(64) between its 64 copies. A ring may run either way along
  // each of 3 axes, and a halving has the pairs of its doubling.
  const Rig rig("trn2-ultraserver ranks=4096");
  const Program program = rig.program(algorithm_named("hierarchical", Collective::all_reduce), 1 << 30);
  const std::vector<StageRepeat> classes = classes_worth_caching(rig.fabric, program);
  REQUIRE(classes.size() == 6 * (6 + 12));
  std::vector<const Stage*> stages;
  stages.reserve(program.stages.size());
  for (const Stage& stage : program.stages) stages.push_back(&stage);
  CHECK(group_alike_stages(stages).size() == 6 + 6);

  StreamMaker maker(rig.fabric, {}, [](double) {});
  const StageGraph graph(program, classes);
  StreamCache cache(graph);
  for (StageId id = 0; id < stages.size(); ++id)
    CHECK(cache.stream_of(id, rig.fabric, maker).uses.size() <= rig.fabric.kinds().size() + 1);

  const Rig rails("h100-roce-24k ranks=2048 collective=all-to-all");
  const Program pxn = rails.program(algorithm_named("pxn", Collective::all_to_all), 1 << 30);
  CHECK(classes_worth_caching(rails.fabric, pxn).size() == 2 * 32);
}

TEST_CASE("rings that are routed in the order of their chips have the loads of each ring alone", "[engine]") {
  const Rig rig("trn2-ultraserver ranks=19200");
  const Program program = rig.program(algorithm_named("hierarchical", Collective::all_reduce), 1 << 30);
  Stage all = *std::ranges::find(program.stages, "halving", &Stage::name);
  // Twice the rings have more connections than there are chips, and so are routed in two batches.
  all.members = [members = all.members, teams = all.teams](std::uint32_t team) { return members(team % teams); };
  all.teams *= 2;
  StreamMaker maker(rig.fabric, {}, [](double) {});
  std::vector<double> amounts(constraints_of(rig.fabric));
  double tail_s = 0;
  for (std::uint32_t team = 0; team < all.teams; ++team) {
    Stage one = all;
    one.teams = 1;
    one.members = [&](std::uint32_t) { return all.members(team); };
    const Stream stream = maker.make(rig.fabric, one);
    for (const Use& use : stream.uses) amounts[use.constraint] += use.amount;
    tail_s = std::max(tail_s, stream.tail_s);
  }
  const Stream together = maker.make(rig.fabric, all);
  CHECK_THAT(together.tail_s, near(tail_s));
  CHECK(std::ssize(together.uses) == std::ranges::count_if(amounts, [](double amount) { return amount > 0; }));
  CHECK(std::ranges::all_of(together.uses, [&](const Use& use) {
    return std::abs(use.amount - amounts[use.constraint]) <= 1e-9 * use.amount;
  }));
}

TEST_CASE("a class for each stage changes no result", "[engine]") {
  Random random(8);
  for (const std::string& line : assorted_fabrics()) {
    const Rig rig(line);
    const std::vector<const Algorithm*> usable = rig.usable();
    for (int trial = 0; trial < 3; ++trial) {
      const Algorithm& algorithm = *usable[random.below(usable.size())];
      CAPTURE(line, algorithm.name, name_of(algorithm.collective));
      const Program program = rig.program(algorithm, 1 + random.below(1 << 25));
      std::vector<StageRepeat> classes;
      classes.reserve(program.stages.size());
      for (StageId id = 0; id < program.stages.size(); ++id) classes.push_back({id});
      check_same_outcome(run_flow_engine(rig.fabric, program, classes, {.detail = true}),
                         run_flow_engine(rig.fabric, program, {.detail = true}));
    }
  }
}

}  // namespace podsim::test
