#include <algorithm>

#include "tests/support/catch.h"
#include "tests/support/fabrics.h"

namespace podsim::test {
namespace {

void check_both_engines(const std::string& line, double expected_s, double tolerance = 0.01) {
  CAPTURE(line);
  CHECK_THAT(time_of(line), near(expected_s, tolerance));
  CHECK_THAT(time_of(line + " engine=packet"), near(expected_s, tolerance));
}

}  // namespace

TEST_CASE("a slow link sets the pace of a ring, from its time on", "[engine]") {
  const std::string ring = "ideal-switch ranks=8 algorithm=ring size=100MB faults=";  // 175 MB a link: 3.5 ms
  check_both_engines(ring + "link:chip0-switch0:50%", 7e-3);
  check_both_engines(ring + "switch:switch0:25%", 14e-3);
  check_both_engines(ring + "link:chip0-switch0:50%@1.5ms", 5.5e-3);
  check_both_engines(ring + "link:chip0-switch0:50%,link:chip0-switch0:100%@2ms", 4.5e-3);
  check_both_engines(ring + "link:chip0-switch0:50%,switch:switch0:80%", 7e-3);
  check_both_engines(ring + "rank:3:late=1ms", 4.514e-3);
}

TEST_CASE("traffic goes round dead links on every fabric", "[engine]") {
  const std::string flow = traffic("0,1,100MB");  // 2 ms on one link
  // Three planes of four are left.
  check_both_engines("ideal-switch ranks=4 scale_up.switches=4 faults=link:chip0-switch2:down" + flow, 2e-3 / 3);
  check_both_engines("ideal-switch ranks=4 scale_up.switches=4 faults=switch:switch2:down@0.2ms" + flow,
                     0.2e-3 + 0.3e-3 * 4 / 3);
  // Each of the other six chips relays a sixth of the broken pair's piece, on top of its own.
  check_both_engines("ideal-full-mesh ranks=8 collective=all-to-all size=80MB faults=link:chip0-chip1:down",
                     0.2e-3 * 7 / 6, 0.02);
  // The long way round a ring, which another flow uses too.
  check_both_engines("ideal-torus shape=4 faults=link:chip0-chip1:down" + traffic("0,1,100MB;3,2,100MB"), 4e-3);
  check_both_engines("ideal-torus shape=4 faults=link:chip0-chip1:down@1ms" + traffic("0,1,100MB;3,2,100MB"), 3e-3);
  // Two leaves of 32 and eight uplinks: 32 x 32 pieces of 100 kB cross seven.
  check_both_engines(
      "ideal-clos ranks=64 scale_out.oversubscription=4 collective=all-to-all size=6.4MB "
      "faults=link:leaf0-spine5:down",
      1024 * 100e3 / 7 / 50e9, 0.03);
}

TEST_CASE("a slow link keeps its share of striped traffic, so it is worse than a dead one", "[engine]") {
  const std::string line =
      "ideal-switch ranks=4 scale_up.switches=4" + traffic("0,1,100MB") + " faults=link:chip0-switch2:";
  check_both_engines(line + "50%", 1e-3);
}

TEST_CASE("under ECMP a dead link moves only the flows that were on it", "[engine]") {
  std::string lines;
  for (int chip = 0; chip < 8; ++chip) lines += fmt::format("{},{},1MB;", chip, chip + 8);
  const std::string line = "roce ranks=16 scale_out.chips_per_leaf=8" + traffic(lines);
  const Rig rig(line);
  const std::vector<double> before = simulate_line(line).outcome.detail.link_bytes;
  const std::vector<LinkId> uplinks = rig.fabric.links_between(16, 18);
  const LinkId busiest = std::ranges::max(uplinks, {}, [&](LinkId link) { return before[link]; });
  for (const char* engine : {" engine=flow", " engine=packet"}) {
    const auto after = simulate_line(line + engine + " faults=link:" + rig.fabric.link_name(busiest) + ":down")
                           .outcome.detail.link_bytes;
    double total = 0;
    for (const LinkId link : uplinks) {
      CHECK((link == busiest ? after[link] == 0 : after[link] >= before[link] * (1 - 1e-9)));
      total += after[link];
    }
    CHECK_THAT(total, near(8e6));
  }
}

TEST_CASE("packets on an Ethernet link that goes down are lost, and sent again another way", "[engine]") {
  const std::string line = "roce ranks=16 scale_out.ports=8 collective=all-to-all size=8MB engine=packet";
  const Outcome outcome = simulate_line(line + " faults=switch:spine0:down@50us").outcome;
  CHECK(outcome.congestion.drops > 0);
  CHECK(outcome.retransmits > 0);
  CHECK(outcome.time_s > time_of(line));
}

TEST_CASE("a cut fabric names who is cut off, if they need to talk", "[engine]") {
  for (const std::string engine : {" engine=flow", " engine=packet"}) {
    CHECK_THROWS_WITH(time_of("ideal-switch size=1MB faults=link:chip5-switch0:down@3us" + engine),
                      says("cut chip5 off from chip0 and 6 more"));
    CHECK_THROWS_WITH(time_of("roce ranks=96 size=1MB faults=switch:leaf1:down" + engine),
                      says("cut chip32, chip33, chip34, chip35 and 28 more off from chip0 and 63 more"));
    CHECK_THROWS_WITH(time_of("h100 ranks=16 collective=all-to-all size=1MB faults=link:chip3-leaf3:down" + engine),
                      says("scale-out links cut chip3 off"));
    check_both_engines("ideal-switch ranks=8 faults=link:chip5-switch0:down" + traffic("0,1,100MB") + engine, 2e-3);
  }
}

TEST_CASE("a late rank is found by its placement, and holds up only those who wait for it", "[engine]") {
  const std::string line =
      "ideal-switch ranks=4 placement=random seed=3 faults=rank:2:late=5ms" + traffic("0,1,100MB;2,3,100MB,1ms");
  for (const char* engine : {" engine=flow", " engine=packet"}) {
    const Outcome outcome = simulate_line(line + engine).outcome;
    CHECK_THAT(outcome.stages[0].end_s, near(2e-3, 0.01));
    CHECK_THAT(outcome.stages[1].end_s, near(8e-3, 0.01));
    CHECK(outcome.bottleneck == "late-rank");
  }
}

TEST_CASE("faults in different groups do not add up", "[engine]") {
  // A ring of 4 moves 15 MB a link: 0.3 ms, or 1.2 ms at a quarter of the rate.
  check_both_engines(
      "ideal-switch ranks=8 algorithm=ring group_size=4 size=10MB faults=rank:0:late=1ms,link:chip7-switch0:25%",
      1.306e-3);
}

TEST_CASE("transfers share links max-min fairly, with either solver", "[engine]") {
  // Copies of one pattern. Three flows go at 25 GB/s for 4 ms; the last then has 200 MB left at 50.
  for (const int copies : {1, 40}) {
    std::string lines;
    for (int first = 0; first < 4 * copies; first += 4) {
      lines += fmt::format("{0},{1},100MB;{0},{2},100MB;{3},{2},300MB;", first, first + 1, first + 2, first + 3);
    }
    const std::vector<StageTime> stages = simulate_line("ideal-switch" + traffic(lines)).outcome.stages;
    for (std::size_t line = 0; line < stages.size(); ++line)
      CHECK_THAT(stages[line].end_s, near(line % 3 == 2 ? 8.001e-3 : 4.001e-3));
  }
}

TEST_CASE("an uneven all-to-all takes as long as its most popular receiver", "[engine]") {
  // With a skew of 1 the first of four ranks gets 12/25 of each buffer, from three others.
  check_both_engines("ideal-switch ranks=4 collective=all-to-all size=100MB skew=1", 3 * 48e6 / 50e9);
  check_both_engines(
      "ideal-switch ranks=12 group_size=4 group_stride=3 placement=random collective=all-to-all size=100MB skew=1",
      3 * 48e6 / 50e9);
  const std::string matrix = "ideal-switch collective=all-to-all matrix=9e9,1e6,0\n2e6,0,3e6\n50e6,4e6,0\n";
  check_both_engines(matrix, 54e6 / 50e9);
  // The mean row is 3.02 GB.
  check_both_engines(matrix + " size=6.04GB", 108e6 / 50e9);
  CHECK(time_of("roce ranks=64 collective=all-to-all skew=0") == time_of("roce ranks=64 collective=all-to-all"));
}

}  // namespace podsim::test
