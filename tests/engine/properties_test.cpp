#include <algorithm>
#include <numeric>

#include "collectives/lower_bound.h"
#include "engine/flow/flow_engine.h"
#include "engine/flow/pruning_bound.h"
#include "engine/members.h"
#include "engine/packet/packet_engine.h"
#include "tests/support/catch.h"
#include "tests/support/fabrics.h"
#include "topology/builder/builder.h"

namespace podsim::test {
namespace {

constexpr std::array<std::uint64_t, 5> sizes{0, 1, 7, 1'000'003, 1ULL << 40};

Outcome by_flow(const Rig& rig, const Program& program) {
  return run_flow_engine(rig.fabric, program, {.detail = true});
}

Outcome by_packets(const Rig& rig, const Program& program, int threads = 1) {
  return run_packet_engine(rig.fabric, program, by_flow(rig, program), {.threads = threads, .detail = true});
}

bool chips_may_forward(const Blueprint& blueprint) {
  const auto& domain = blueprint.hardware.scale_up;
  return !blueprint.faults.empty() || (domain && (domain->kind == "torus" || domain->kind == "twin-switched"));
}

/// Checks that the bytes leaving each node equal those that enter, plus what the program has it send and less what it
/// has it receive. A domain's switches count as one node, since they reduce as one.
void check_conservation(const Fabric& fabric, const Program& program, const Outcome& outcome) {
  const auto joined = [&](Node node) {
    const NodeRange& range = fabric.range_of(node);
    return range.role == "switch" ? node - (node - range.first) % range.interchangeable : node;
  };
  std::vector<double> surplus(fabric.nodes());
  double sent_by_chips = 0;
  for (const Stage& stage : program.stages) {
    const double bytes = stage.message.real() * stage.rounds;
    // In a ring or an exchange, every member receives as much as it sends.
    if (!stage.edges) {
      sent_by_chips +=
          bytes * stage.teams * stage.team_size * (stage.pattern == Pattern::ring ? 1 : stage.team_size - 1);
    }
    for (std::uint32_t team = 0; stage.edges && team < stage.teams; ++team) {
      const std::vector<Node> nodes = nodes_of(fabric, stage, team);
      for (const PipelineEdge& edge : *stage.edges) {
        surplus[nodes[edge.from]] -= bytes;
        surplus[nodes[edge.to]] += bytes;
        if (nodes[edge.from] < fabric.chips()) sent_by_chips += bytes;
      }
    }
  }
  double from_chips = 0;
  for (LinkId link = 0; link < fabric.links().size(); ++link) {
    const double bytes = outcome.detail.link_bytes[link];
    surplus[joined(fabric.source(link))] += bytes;
    surplus[joined(fabric.link(link).target)] -= bytes;
    if (fabric.source(link) < fabric.chips()) from_chips += bytes;
  }
  if (outcome.retransmits == 0) CHECK(std::ranges::max(surplus) <= 1e-12 * sent_by_chips);
  CHECK(from_chips >= sent_by_chips * (1 - 1e-9));
  if (!chips_may_forward(fabric.blueprint())) CHECK_THAT(from_chips, near(sent_by_chips));
}

void check_outcome(const Rig& rig, const Program& program, const Outcome& outcome, double bound_s) {
  CHECK(outcome.time_s >= bound_s * (1 - 1e-12));

  CHECK(std::ranges::max(outcome.detail.finish_s) == outcome.time_s);
  CHECK(std::ranges::all_of(outcome.detail.link_busy_s,
                            [&](double busy_s) { return busy_s <= outcome.time_s * (1 + 1e-9); }));
  check_conservation(rig.fabric, program, outcome);
}

Program without_software_costs(Program program) {
  for (Stage& stage : program.stages) {
    stage.wait = {};
    stage.costs = {};
  }
  return program;
}

/// Whether the rig loads its links evenly, which a partial domain, faults or groups of different layouts prevent.
bool is_even(const Rig& rig) {
  const Blueprint& blueprint = rig.fabric.blueprint();
  const std::vector<GroupsOfLayout>& by_layout = rig.call.groups.by_domain().by_layout;
  return blueprint.chips % blueprint.domain_chips == 0 && blueprint.faults.empty() && by_layout.size() == 1 &&
         by_layout[0].layout.torus.has_value() == blueprint.torus.has_value();
}

/// A buffer size at which every message has 32 packets for each link that it is striped over, and a pipeline has 16
/// chunks for each position.
std::uint64_t large_size(const Rig& rig, const Algorithm& algorithm) {
  const auto& domain = rig.fabric.networks()[index_of(Tier::scale_up)];
  std::uint64_t bytes = 0;
  for (const Stage& stage : rig.program(algorithm, 1ULL << 40).stages) {
    const std::uint64_t large =
        stage.edges ? 16 * 4096 * stage.team_size : 32 * 4096 * (domain ? domain->stripes() : 1);
    bytes = std::max(bytes, ceil_share(1ULL << 40, large, stage.message.count * (stage.edges ? stage.rounds : 1)));
  }
  return bytes;
}

/// Each fabric gets every algorithm for all-reduce and all-to-all, those that few fabrics can run, and a seeded third
/// of the rest, which keeps tests quick.
std::vector<const Algorithm*> sample_of(const Rig& rig, Random& random) {
  std::vector<const Algorithm*> algorithms = rig.usable();
  std::erase_if(algorithms, [&](const Algorithm* algorithm) {
    return algorithm->collective > Collective::all_to_all && algorithm->offered_by_plain_name && random.below(3) > 0;
  });
  return algorithms;
}

/// Whether the algorithm's paths are of like length. Halving-doubling, send-recv and twin-switched domains mix
/// different lengths, and only the packet engine sees the queues that this builds.
bool is_even(const Algorithm& algorithm, const Blueprint& blueprint) {
  const auto& domain = blueprint.hardware.scale_up;
  return algorithm.name != "halving-doubling" && algorithm.collective != Collective::send_recv &&
         (!domain || domain->kind != "twin-switched");
}

double total_bytes(const Outcome& outcome) {
  return std::accumulate(outcome.detail.link_bytes.begin(), outcome.detail.link_bytes.end(), 0.0);
}

void check_identical(const Outcome& one, const Outcome& other) {
  CHECK(one.time_s == other.time_s);
  CHECK(one.bottleneck == other.bottleneck);
  CHECK((one.congestion == other.congestion));
  CHECK(one.retransmits == other.retransmits);
  CHECK((one.detail.link_congestion == other.detail.link_congestion));
  CHECK((one.detail.finish_s == other.detail.finish_s));
  CHECK((one.detail.link_bytes == other.detail.link_bytes));
  CHECK((one.detail.link_busy_s == other.detail.link_busy_s));
}

}  // namespace

TEST_CASE("in both engines bytes are conserved and no time beats the bound", "[engine]") {
  Random random(20);
  for (const std::string& line : assorted_fabrics()) {
    const Rig rig(line);
    const LowerBound bound(rig.fabric);
    for (const Algorithm* algorithm : sample_of(rig, random)) {
      for (const std::uint64_t bytes : sizes) {
        CAPTURE(line, name_of(algorithm->collective), algorithm->name, bytes);
        const Program program = rig.program(*algorithm, bytes);
        const Outcome flow = by_flow(rig, program);
        check_outcome(rig, program, flow, bound.seconds(algorithm->collective, rig.call.groups.grouping(), {bytes}));
        CHECK(flow.time_s >= pruning_bound_s(rig.fabric, program) * (1 - 1e-12));
        if (flow.packet_hops > 100'000) continue;
        const Outcome packets = by_packets(rig, program);
        check_outcome(rig, program, packets, bound.seconds(algorithm->collective, rig.call.groups.grouping(), {bytes}));
        if (!rig.fabric.blueprint().faults.empty()) continue;  // tied detours may differ in length
        CHECK_THAT(total_bytes(packets), near(total_bytes(flow)));
        CHECK_THAT(packets.packet_hops, near(flow.packet_hops));
      }
    }
  }
}

/// Whether switches choose among uplinks by their queues, which they grade at fixed intervals of time.
bool grades_queues(const Rig& rig) {
  return rig.fabric.blueprint().domains() > 1 && rig.point().text("scale_out.balancing") == "adaptive";
}

TEST_CASE("with no latency, links ten times slower take ten times as long", "[engine][slow]") {
  Random random(21);
  for (const std::string& line : assorted_fabrics()) {
    // Timed faults and DCQCN bring times of their own.
    if (line.find('@') != std::string::npos || line.find("dcqcn") != std::string::npos) continue;
    const auto at_rate = [&](int rate) {
      return Rig(
          fmt::format("{} scale_up.latency=0 scale_out.latency=0 library.launch_latency=0 scale_up.efficiency=1 "
                      "scale_up.bandwidth={}MB/s scale_out.bandwidth={}MB/s",
                      line, 4 * rate, rate));
    };
    const Rig fast = at_rate(100);
    const Rig slow = at_rate(10);
    for (const Algorithm* algorithm : sample_of(fast, random)) {
      for (const std::uint64_t bytes : sizes) {
        CAPTURE(line, name_of(algorithm->collective), algorithm->name, bytes);
        const Program program = without_software_costs(fast.program(*algorithm, bytes));
        CHECK_THAT(by_flow(slow, program).time_s, near(10 * by_flow(fast, program).time_s));
        // A credit takes at least a picosecond, and each packet's time is rounded up to one.
        if (bytes == sizes.back() || fast.fabric.chips() > 20 || grades_queues(fast)) continue;
        CHECK_THAT(by_packets(slow, program).time_s, near(10 * by_packets(fast, program).time_s, 1e-3));
      }
    }
  }
}

TEST_CASE("the engines agree within 8% on large, even, sprayed traffic, and within half on the rest",
          "[engine][slow]") {
  Random random(22);
  int compared = 0;
  for (const std::string& line : assorted_fabrics()) {
    // Slow links make a few megabytes large beside the latency.
    const Rig rig(
        line +
        " scale_out.balancing=spray scale_up.bandwidth=400MB/s scale_out.bandwidth=100MB/s library.chunk_bytes=4096");
    const Blueprint& blueprint = rig.fabric.blueprint();
    if (!is_even(rig) || blueprint.chips > 80) continue;
    for (const Algorithm* algorithm : sample_of(rig, random)) {
      const std::uint64_t bytes = large_size(rig, *algorithm);
      if (bytes == 0) continue;
      const Program program = rig.program(*algorithm, bytes);
      const Outcome flow = by_flow(rig, program);
      if (flow.packet_hops > 1e6) continue;  // keeps the test quick
      CAPTURE(line, name_of(algorithm->collective), algorithm->name, bytes);
      const double ratio = by_packets(rig, program).time_s / flow.time_s;
      if (is_even(*algorithm, blueprint)) {
        CHECK_THAT(ratio, near(1, 0.08));
        ++compared;
      } else {
        CHECK((ratio > 0.92 && ratio < 1.5));
      }
    }
  }
  CHECK(compared >= 120);
}

TEST_CASE("the engines agree within 8% on the four fabrics", "[engine][slow]") {
  for (const std::string line :
       {"gb200-nvl72 ranks=16 size=256MiB", "h100 ranks=16 size=512MiB", "tpu-v7 ranks=9216 size=256MiB",
        "tpu-v4 ranks=1024 twist=true size=256MiB", "trn2-ultraserver ranks=128 size=32MiB",
        "roce ranks=128 size=16MiB scale_out.balancing=spray scale_out.oversubscription=4"}) {
    for (const char* collective : {" collective=all-reduce", " collective=all-to-all"}) {
      CAPTURE(line, collective);
      CHECK_THAT(time_of(line + collective + " engine=packet"), near(time_of(line + collective), 0.08));
    }
  }
}

TEST_CASE("small packets fill the same buffers as large ones, unless the credits are given", "[engine][slow]") {
  const std::string line = "tpu-v7 ranks=9216 collective=all-to-all size=4MiB";
  CHECK_THAT(time_of(line + " engine=packet"), near(time_of(line), 0.08));
  CHECK(simulate_line(line + " engine=packet").outcome.bottleneck.starts_with("torus"));
  CHECK(simulate_line(line + " engine=packet scale_up.credits=48").outcome.bottleneck == "credits");
}

TEST_CASE("detours do not deadlock, however small the buffers", "[engine]") {
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    const std::string line = damaged_torus(seed % 2 == 0 ? "shape=4x4x4" : "shape=3x3x6 twist=true", 30, seed);
    CAPTURE(line);
    CHECK_NOTHROW(time_of(line + " collective=all-to-all size=1MB engine=packet scale_up.credits=2"));
  }
}

TEST_CASE("a torus cut in two fails its row, naming who is cut off", "[engine]") {
  const Table rows = rows_of(
      "ideal-torus shape=6 faults=link:chip0-chip1:down,link:chip2-chip3:down size=1MB "
      "collective=all-reduce,all-to-all engine=flow,packet");
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    CHECK_THAT(to_text(rows.at("status", row)), says("cut chip1 and chip2 off from chip0 and 3 more"));
  }
}

TEST_CASE("packet results are identical on 1, 2 and 3 threads", "[engine]") {
  Random random(23);
  for (const std::string& line : assorted_fabrics()) {
    const Rig rig(line);
    for (const Algorithm* algorithm : sample_of(rig, random)) {
      CAPTURE(line, name_of(algorithm->collective), algorithm->name);
      const Program program = rig.program(*algorithm, 300'007);
      if (by_flow(rig, program).packet_hops > 50'000) continue;
      const Outcome alone = by_packets(rig, program);
      for (const int threads : {2, 3}) {
        const Outcome together = by_packets(rig, program, threads);
        check_identical(alone, together);
        CHECK(alone.events == together.events);
      }
    }
  }
}

TEST_CASE("a folded torus gives what the whole torus gives, to the bit", "[engine]") {
  for (const std::string line :
       {"ideal-torus shape=5", "ideal-torus shape=3x1x4 scale_up.latency=0", "ideal-torus shape=3x3x3x3",
        "ideal-torus shape=3x6x6 twist=true scale_up.credits=2", "tpu-v4 shape=4x4x8 twist=true",
        "tpu-v7 shape=4x4x8 library.step_latency=1us", "trn2-ultraserver"}) {
    for (const char* run : {" algorithm=torus", " collective=all-to-all"}) {
      for (const char* engine : {" engine=flow", " engine=packet"}) {
        const std::string scenario = line + " size=1000003" + run + engine;
        CAPTURE(scenario);
        const Simulation folded = simulate_line(scenario, 3);
        const Simulation whole = simulate_line(scenario + " no_fold=true", 2);
        CHECK(folded.fold == whole.outcome.detail.finish_s.size());
        CHECK(whole.fold == 1);
        check_identical(folded.outcome, whole.outcome);
      }
    }
  }
}

TEST_CASE("what does not look the same from every chip is not folded", "[engine]") {
  for (const char* line :
       {"tpu-v4 shape=2x4x4", "tpu-v4 shape=4x4x4 algorithm=ring", "trn2-ultraserver ranks=128", "h100"}) {
    CHECK(simulate_line(line).fold == 1);
  }
}

TEST_CASE("the smallest buffers do not deadlock", "[engine]") {
  for (const std::string& line : assorted_fabrics()) {
    CAPTURE(line);
    const Rig rig(line + " scale_up.credits=2 scale_out.credits=1 scale_out.pause_at=1");
    CHECK_NOTHROW(by_packets(rig, rig.program(algorithm_named("direct", Collective::all_to_all), 1'000'003)));
  }
}

TEST_CASE("a stall is reported with who waits for whom", "[engine]") {
  // One credit leaves no bubble, so nothing can enter a ring. Users cannot set this.
  Blueprint blueprint = Rig("ideal-torus shape=4").fabric.blueprint();
  blueprint.hardware.scale_up.value().cable.credits = 1;
  const Program program = build_program({&algorithm_named("torus", Collective::all_reduce)},
                                        Groups(blueprint, Grouping::everyone(4)), {}, {1'000'000});
  CHECK_THROWS_WITH(run_packet_engine(build_fabric(blueprint), program, {}, {.threads = 2}),
                    says("chip0 waits for round 0 of stage 0 from chip3") && says("credits from chip1"));
}

TEST_CASE("a progress callback can stop the packet engine on any thread count", "[engine]") {
  const Rig rig("ideal-switch ranks=8");
  const Program program = rig.program(algorithm_named("direct", Collective::all_to_all), 1 << 28);
  const Progress stop = [](double share) {
    if (share > 0) throw Interrupted();
  };
  for (const int threads : {1, 3}) {
    CHECK_THROWS_AS(
        run_packet_engine(rig.fabric, program, by_flow(rig, program), {.threads = threads, .progress = stop}),
        Interrupted);
  }
}

}  // namespace podsim::test
