#include <algorithm>

#include "collectives/verifier.h"
#include "settings/toml.h"
#include "sweep/run.h"
#include "sweep/stored_scenario.h"
#include "sweep/study_loader.h"
#include "tests/support/catch.h"
#include "tests/support/fabrics.h"

namespace podsim::test {
namespace {

/// The time of a line's first row, which must finish. Unlike `time_of`, it fits the circuits and weights to the row.
double fitted_s(const std::string& line) {
  const Table rows = rows_of(line);
  REQUIRE(to_text(rows.at("status", 0)) == "ok");
  return to_number(rows.at("time_s", 0));
}

/// Blocks of `chips` chips with `ports` ports, whose links carry 1 GB in 20 ms.
std::string blocks_of(int blocks, int chips, int ports) {
  return fmt::format("ideal-direct-connect ranks={} scale_out.chips_per_block={} scale_out.ports_per_block={} ",
                     blocks * chips, chips, ports);
}

/// Each chip swaps a message with its peer in the neighbouring block.
std::string paired_blocks(int blocks, int chips) {
  return blocks_of(blocks, chips, chips) + fmt::format("collective=send-recv group_size=2 group_stride={} ", chips);
}

}  // namespace

TEST_CASE("a permutation of N blocks keeps 1 / (N - 1) direct, N / (2 (N - 1)) with transit, and all if engineered",
          "[sweep]") {
  for (const int blocks : {2, 4, 6, 16}) {
    CAPTURE(blocks);
    const std::string line = paired_blocks(blocks, 2 * (blocks - 1)) + "size=1GB";
    CHECK_THAT(fitted_s(line + " scale_out.routing=direct"), near(0.02 * (blocks - 1), 1e-3));
    CHECK_THAT(fitted_s(line), near(0.02 * 2 * (blocks - 1) / blocks, 1e-3));
    CHECK_THAT(fitted_s(line + " scale_out.circuits=engineered"), near(0.02, 1e-3));
  }
}

TEST_CASE("rings between blocks run both ways, which send-recv cannot", "[sweep]") {
  // Each of 10 rings has a chip in each of 6 blocks. One way, a block's 10 ports are split between two neighbours, and
  // even transit keeps only 6 / 10 of the rate. Both ways, 5 circuits to each neighbour carry all that the NICs send.
  const std::string line = blocks_of(6, 10, 10) + "scale_out.circuits=engineered size=1GB ";
  const std::string groups = line + "group_size=6 group_stride=10 ";
  CHECK_THAT(fitted_s(groups + "collective=send-recv"), near(0.02 * 10 / 6, 1e-3));
  CHECK_THAT(fitted_s(groups + "collective=all-gather algorithm=ring"), near(0.02 * 5 / 6, 1e-3));
  // The phase within blocks sends 9 / 10 of the buffer, and the rings between them 5 / 6 of a tenth.
  CHECK_THAT(fitted_s(line + "collective=all-gather algorithm=hierarchical"), near(0.02 * (0.9 + 0.5 / 6), 2e-3));
}

TEST_CASE("collectives whose rings run both ways are still correct", "[sweep]") {
  for (const char* line : {"ideal-direct-connect ranks=15 scale_out.chips_per_block=3 scale_out.ports_per_block=4",
                           "h100 ranks=32", "h100 ranks=21", "trn2 ranks=48"}) {
    Rig rig(line);
    rig.system.library.rings_both_ways = true;
    for (const Algorithm* algorithm : rig.usable()) {
      if (algorithm->name != "ring" && algorithm->name != "hierarchical") continue;
      CAPTURE(line, name_of(algorithm->collective), algorithm->name);
      const Program program = rig.program(*algorithm, 1'000'003);
      CHECK(
          find_flaw(program, algorithm->collective, rig.groups(*algorithm).grouping, {1'000'003}).value_or("").empty());
    }
  }
}

TEST_CASE("engineered circuits are never slower than even ones, nor transit than direct paths", "[sweep]") {
  Random random(18);
  int gains = 0;
  for (int trial = 0; trial < 4 * 5 / PODSIM_FABRIC_STRIDE; ++trial) {
    const int blocks = random.pick({3, 4, 5, 7});
    std::string transfers;
    for (std::uint32_t left = 4 + random.below(12); left > 0; --left) {
      const std::uint32_t from = random.below(blocks);
      const std::uint32_t to = (from + 1 + random.below(blocks - 1)) % blocks;
      const std::uint32_t megabytes = 1 + random.below(100);
      for (std::uint32_t slot = 0; slot < 12; ++slot)
        transfers += fmt::format("{},{},{}MB,{};", from * 12 + slot, to * 12 + slot, megabytes, left % 3 * 0.001);
    }
    const std::string line = blocks_of(blocks, 12, blocks - 1 + static_cast<int>(random.below(7))) +
                             "scale_out.routing=direct,transit scale_out.circuits=even,engineered" + traffic(transfers);
    CAPTURE(line);
    const Table rows = rows_of(line);
    const auto seconds = [&](std::size_t row) { return to_number(rows.at("time_s", row)); };
    CHECK(seconds(1) <= seconds(0));
    CHECK(seconds(2) <= seconds(0));
    CHECK(seconds(3) <= seconds(1));
    CHECK(seconds(3) <= seconds(2));
    for (std::size_t row = 0; row < 4; ++row) CHECK(seconds(row) >= to_number(rows.at("bound_s", row)));
    gains += seconds(1) < 0.95 * seconds(0) ? 1 : 0;
  }
  CHECK(gains > 0);
}

TEST_CASE("weights follow dead and slow circuits, and a dead block cuts off only its own chips", "[sweep]") {
  // Of 4 blocks with 2 circuits a pair, leaf0 sends 6 GB to leaf1. It has three paths of 100 GB/s.
  std::string transfers;
  for (int slot = 0; slot < 6; ++slot) transfers += fmt::format("{},{},1GB;", slot, 6 + slot);
  const auto line = [&](const std::string& keys) { return blocks_of(4, 6, 6) + keys + traffic(transfers); };
  CHECK_THAT(fitted_s(line("faults=link:leaf0-leaf1.0:down")), near(6.0 / 250, 1e-3));
  CHECK_THAT(fitted_s(line("faults=link:leaf2-leaf1.1:50%")), near(6.0 / 275, 1e-3));
  CHECK_THAT(fitted_s(line("faults=switch:leaf3:down")), near(6.0 / 200, 1e-3));
  CHECK_THAT(fitted_s(line("faults=switch:leaf3:down@10ms")), near(0.01 + 3.0 / 200, 1e-3));
  const auto status = [&](const std::string& keys) { return to_text(rows_of(line(keys)).at("status", 0)); };
  CHECK_THAT(status("faults=switch:leaf1:down"), says("cut chip6, chip7"));
  CHECK_THAT(status("faults=link:leaf0-leaf1:down scale_out.routing=direct"), says("no path from leaf0 to leaf1"));
}

TEST_CASE("packets follow the weights, and transit does not deadlock under any flow control", "[sweep][slow]") {
  // In a ring of 5 blocks every circuit carries both first and second hops.
  const std::string ring = blocks_of(5, 8, 8) + "collective=send-recv group_size=5 group_stride=8 size=2MB";
  const double flow_s = fitted_s(ring);
  CHECK_THAT(flow_s, near(2e6 / 50e9 * 8 / 5, 0.05));
  for (const char* control : {"scale_out.flow_control=credits", "scale_out.flow_control=pfc"})
    CHECK_THAT(fitted_s(ring + " engine=packet " + control), near(flow_s, 0.08));
  CHECK_THAT(fitted_s(ring + " engine=packet faults=link:leaf0-leaf1.0:25%"),
             near(fitted_s(ring + " faults=link:leaf0-leaf1.0:25%"), 0.1));
  for (const char* tight :
       {"scale_out.credits=1", "scale_out.flow_control=pfc scale_out.pause_at=1", "scale_out.transport=ultra-ethernet",
        "scale_out.flow_control=pfc scale_out.congestion_control=dcqcn"}) {
    CAPTURE(tight);
    CHECK(fitted_s(ring + " engine=packet " + tight) >= 0.95 * flow_s);
  }
}

TEST_CASE("a stored scenario comes to the same circuits and weights", "[sweep]") {
  const Sweep sweep(
      study_of("h100 ranks=80 scale_out.kind=direct-connect scale_out.chips_per_block=16 scale_out.ports_per_block=5 "
               "scale_out.circuits=even,engineered algorithm=best collective=all-reduce,all-to-all size=64MiB"));
  const Table rows = run_sweep(sweep, {.threads = 1});
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    const Table again = run_sweep(Sweep(load_study_text(scenario_of(sweep, rows, row), {}).systems), {.threads = 1});
    CHECK(to_number(again.at("time_s", 0)) == to_number(rows.at("time_s", row)));
  }
}

TEST_CASE("the bill has the blocks, their transceivers and whole optical switches", "[sweep]") {
  // A switch of 136 ports holds 17 of each of 8 blocks, so 56 ports take 4.
  const Table whole = rows_of("ideal-direct-connect ranks=448 scale_out.ocs_port_usd=100");
  CHECK(to_number(whole.at("scale_out_switches", 0)) == 8 + 4);
  CHECK(to_number(whole.at("network_usd", 0)) == 8 * 112 * 700 + 3 * 448 * 200 + 4 * 136 * 100);
  // Of 16-port switches, a block needs 7 leaves and 7 spines.
  const Table tiered = rows_of("ideal-direct-connect ranks=448 scale_out.ports=16");
  CHECK(to_number(tiered.at("scale_out_switches", 0)) == 8 * 14 + 4);
  CHECK(to_number(tiered.at("transceivers", 0)) == 5 * 448);
}

TEST_CASE("too few ports are refused with what would fit", "[sweep]") {
  CHECK_THAT(refusal([] { rows_of(blocks_of(8, 4, 6) + "scale_out.routing=direct"); }),
             says("ports_per_block") && says("7") && says("28 chips"));
  CHECK_THAT(refusal([] { rows_of(blocks_of(8, 4, 1) + "scale_out.routing=transit"); }), says("ports_per_block"));
  CHECK_THAT(refusal([] { rows_of(blocks_of(8, 4, 7) + "scale_out.ocs_ports=7"); }), says("ocs_ports"));
}

}  // namespace podsim::test
