// Textbook links carry 50 GB/s with 0.5 us of latency, so a megabyte takes 20 us.
#include "sweep/run.h"
#include "tests/support/catch.h"
#include "tests/support/fabrics.h"

namespace podsim::test {
namespace {

constexpr double us = 1e-6;

/// Checks both engines' times. The packet engine gets a tolerance, since it also stores and forwards at each hop, and
/// has queues.
void check_both(const std::string& line, double expected, double packet_tolerance) {
  CAPTURE(line);
  CHECK_THAT(time_of(line), near(expected));
  CHECK_THAT(time_of(line + " engine=packet"), near(expected, packet_tolerance));
}

std::string bottleneck_of(const std::string& line) { return simulate_line(line).outcome.bottleneck; }

}  // namespace

TEST_CASE("a ring takes 2 (n - 1) rounds of latency and one chunk", "[engine]") {
  const std::string ring = "ideal-switch algorithm=ring ";
  check_both(ring + "ranks=8 size=100MB", 14 * (1 + 250) * us, 0.005);
  check_both(ring + "ranks=7 size=70MB", 12 * (1 + 200) * us, 0.005);
  check_both(ring + "ranks=64 size=64", 126 * (1 + 20e-6) * us, 0.005);
  check_both(ring + "ranks=8 size=100MB scale_up.bandwidth=200Gb/s", 14 * (1 + 500) * us, 0.005);
  check_both(ring + "ranks=8 size=8MB library.launch_latency=5us library.step_latency=2us", (5 + 14 * 23) * us, 0.005);
  check_both(ring + "ranks=1 library.launch_latency=5us", 0, 0);
  check_both(ring + "ranks=8 size=0", 0, 0);
  CHECK_THAT(time_of(ring + "ranks=8 size=5GiB"), near(14 * (us + 5 * 0x1p27 / 50e9)));
  CHECK_THAT(time_of(ring + "ranks=100000 size=10GB"), near(199'998 * (1 + 2) * us));
}

TEST_CASE("the packet engine serialises one more packet at each hop", "[engine]") {
  // Two rounds of ten packets, 81.92 ns each, through one switch.
  CHECK(time_of("ideal-switch ranks=2 size=81920 engine=packet") == Time{2 * (11 * 81'920 + 1'000'000)}.seconds());
}

TEST_CASE("headers and efficiency slow a link", "[engine]") {
  // 1,000 packets of 4,096 + 104 bytes, at 80% of 50 GB/s.
  check_both(
      "ideal-full-mesh ranks=2 collective=all-to-all size=8192000 scale_up.header_size=104 scale_up.efficiency=0.8",
      (105 + 0.5) * us, 1e-9);
}

TEST_CASE("too few credits hold a link to one buffer a round trip", "[engine]") {
  // Four packets go out, then each next four wait for a packet time and two latencies. 100 packets in all.
  const double expected = 24 * (0.08192 + 1) + 4 * 0.08192 + 0.5;
  CHECK_THAT(time_of("ideal-full-mesh ranks=2 collective=all-to-all size=819200 engine=packet scale_up.credits=4"),
             near(expected * us));
}

TEST_CASE("an all-to-all takes its busiest link and its longest path", "[engine]") {
  const std::string all = " collective=all-to-all";
  check_both("ideal-full-mesh ranks=8 size=80MB" + all, (200 + 0.5) * us, 0.005);
  // Each link of a ring of side k carries n k / 8 pieces. A twist spreads 440 or 1,104 hops over six links.
  check_both("ideal-torus shape=4x4x8 size=128MB" + all, (128 * 20 + 4) * us, 0.08);
  check_both("ideal-torus shape=4x8x8 size=256MB" + all, (256 * 20 + 5) * us, 0.08);
  check_both("ideal-torus shape=4x4x8 twist=true size=128MB" + all, (440.0 / 6 * 20 + 3) * us, 0.08);
  check_both("ideal-torus shape=4x8x8 twist=true size=256MB" + all, (1104.0 / 6 * 20 + 3) * us, 0.08);
  check_both("ideal-torus shape=6 scale_up.wrap=false size=6MB" + all, (3 * 3 * 20 + 2.5) * us, 0.08);
  CHECK_THAT(time_of("ideal-torus shape=16x24x24 size=9216MB" + all), near((9216 * 3 * 20 + 16) * us));
  CHECK_THAT(time_of("ideal-switch ranks=2048 size=128MiB" + all), near(2047 * 65536 / 50e9 + us));
  CHECK_THAT(time_of("ideal-clos ranks=1024 size=1024MB" + all), near((1023 * 20 + 2) * us));
  CHECK_THAT(time_of("ideal-clos ranks=1024 size=1024MB scale_out.oversubscription=4" + all),
             near((32 * 992.0 / 8 * 20 + 2) * us));
}

TEST_CASE("the torus algorithm keeps all six links busy", "[engine]") {
  check_both("ideal-torus shape=8x8x8 algorithm=torus size=96MB", (2 * 511.0 / 512 * 96 * 20 / 6 + 42 * 0.5) * us,
             0.03);
  // The schedule is the same with a twist.
  CHECK(time_of("ideal-torus shape=4x4x8 algorithm=torus twist=true") ==
        time_of("ideal-torus shape=4x4x8 algorithm=torus"));
}

TEST_CASE("an axis that does not wrap runs at half a ring's rate", "[engine]") {
  const std::string axis = "ideal-torus shape=8 algorithm=torus size=80MB scale_up.latency=0";
  CHECK_THAT(time_of(axis), near(14 * 100 * us));
  CHECK_THAT(time_of(axis + " scale_up.wrap=false"), near(14 * 200 * us));
}

TEST_CASE("a hierarchical all-reduce adds up its three steps", "[engine]") {
  // 31 rounds of 1 MB under a leaf, twice, and 6 rounds of a quarter of that through the spines.
  check_both("ideal-clos ranks=128 algorithm=hierarchical size=32MB", (62 * (1 + 20) + 6 * (2 + 5)) * us, 0.01);
}

TEST_CASE("each algorithm takes its bytes and its rounds", "[engine]") {
  const std::string eight = "ideal-switch ranks=8 size=8MB ";
  check_both(eight + "algorithm=halving-doubling", (14 * 20 + 6) * us, 0.005);
  check_both("ideal-switch ranks=7 size=7MB algorithm=halving-doubling", (12 * 20 + 6) * us, 0.005);
  check_both(eight + "algorithm=direct", (14 * 20 + 2) * us, 0.005);
  check_both(eight + "collective=all-gather algorithm=ring", 7 * 21 * us, 0.005);
  check_both(eight + "collective=reduce-scatter algorithm=ring", 7 * 21 * us, 0.005);
  check_both(eight + "collective=send-recv", 161 * us, 0.005);
  check_both(eight + "collective=broadcast algorithm=direct", (7 * 160 + 1) * us, 0.005);
  // The first of 80 chunks takes 3 us over each of seven hops, and the rest follow 2 us apart.
  check_both(eight + "collective=broadcast algorithm=ring library.chunk_bytes=100kB", (7 * 3 + 79 * 2) * us, 0.005);
}

TEST_CASE("a double binary tree sends the buffer twice, in a logarithm of rounds", "[engine]") {
  for (const std::string engine : {" engine=flow", " engine=packet"}) {
    CHECK_THAT(time_of("ideal-switch ranks=64 algorithm=tree size=2" + engine), near(12 * us, 1e-3));
    CHECK_THAT(time_of("ideal-switch ranks=16 algorithm=tree size=50MB" + engine), near(2000 * us, 0.02));
  }
}

TEST_CASE("switches that add move S (1 + 1/n) each way, up to their own rate", "[engine]") {
  const std::string line =
      "ideal-switch ranks=8 size=80MB algorithm=in-switch scale_up.switches_reduce=true scale_up.switches=2";
  for (const std::string engine : {" engine=flow", " engine=packet"}) {
    CHECK_THAT(time_of(line + engine), near(90 * 10 * us, 0.02));
    CHECK_THAT(time_of(line + engine + " library.in_switch_rate=40GB/s"), near(2000 * us, 0.02));
    // Each group has that rate to itself.
    CHECK_THAT(time_of(line + engine + " library.in_switch_rate=40GB/s group_size=4"), near(2000 * us, 0.02));
  }
}

TEST_CASE("relaying along rails keeps all-to-all off the spines", "[engine]") {
  // Each NIC carries 1 MB to each of the 24 ranks in other servers.
  const std::string line =
      "ideal-switch scale_up.chips=8 scale_up.links=9 scale_out.kind=clos scale_out.wiring=rails "
      "scale_out.bandwidth=50GB/s scale_out.oversubscription=32 scale_out.balancing=spray ranks=32 "
      "collective=all-to-all size=32MB";
  CHECK_THAT(time_of(line + " algorithm=pxn"), near(24 * 20 * us, 0.03));
  CHECK_THAT(time_of(line + " algorithm=pxn engine=packet"), near(24 * 20 * us, 0.05));
  CHECK_THAT(time_of(line + " algorithm=direct"), near(4 * 21 * 20 * us, 0.01));
}

TEST_CASE("a protocol pays its latencies, its flags and its rate, and the fastest is chosen", "[engine]") {
  const std::string line =
      "ideal-switch ranks=4 algorithm=ring library.ll.launch_latency=2us library.simple.launch_latency=9us "
      "library.simple.step_latency=3us library.simple.rate=0.8 ";
  // LL doubles the bytes, and Simple feeds 40 GB/s.
  check_both(line + "size=400kB protocol=ll", (2 + 6 * (1 + 4)) * us, 0.02);
  check_both(line + "size=40MB protocol=simple", (9 + 6 * (4 + 250)) * us, 0.005);
  CHECK(to_text(rows_of(line + "size=400kB").at("protocol", 0)) == "ll");
  CHECK(to_text(rows_of(line + "size=40MB").at("protocol", 0)) == "simple");
  CHECK(bottleneck_of(line + "size=40MB") == "send-rate");
  check_both("ideal-switch ranks=4 algorithm=ring size=4MB library.copy_rate=100GB/s", (10 + 6 * 21) * us, 0.005);
}

TEST_CASE("placement decides which links a ring crosses", "[engine]") {
  // In rank order a ring leaves each of two leaves once; dealt out in turn, all 32 of a leaf's ranks share its 8
  // uplinks.
  Settings settings = study_of("ideal-clos ranks=64 algorithm=ring size=64MB scale_out.oversubscription=4").front();
  settings["placement"].values = {"chips:"};
  for (int rank = 0; rank < 64; ++rank) settings["placement"].values[0] += fmt::format(" {}", rank % 2 * 32 + rank / 2);
  CHECK_THAT(to_number(run_sweep(Sweep({settings}), {}).at("time_s", 0)), near((126 * 4 * 20 + 2) * us));
}

TEST_CASE("groups run at once, and meet only on the links that they share", "[engine]") {
  check_both("ideal-switch ranks=64 group_size=8 algorithm=ring size=10MB", 14 * (1 + 25) * us, 0.005);
  // Each group is a ring of the torus, used both ways.
  check_both("ideal-torus shape=4x8 group_size=8 group_stride=4 algorithm=torus size=16MB", 14 * (0.5 + 20) * us,
             0.005);
  const std::string clos =
      "ideal-clos ranks=1024 scale_out.oversubscription=4 collective=all-to-all size=32MB group_size=32";
  CHECK_THAT(time_of(clos), near((31 * 20 + 1) * us));
  CHECK_THAT(time_of(clos + " group_stride=32"), near((32 * 31.0 / 8 * 20 + 2) * us));
}

TEST_CASE("a ring with a dead link is a line", "[engine]") {
  // The middle link of a line of six carries 3 x 3 pieces, and the ends are five hops apart.
  check_both("ideal-torus shape=6 faults=link:chip2-chip3:down collective=all-to-all size=6MB", (9 * 20 + 2.5) * us,
             0.08);
}

TEST_CASE("rings use every port and every NIC", "[engine]") {
  const auto bus_bandwidth = [](const std::string& line) {
    return to_number(rows_of(line + " algorithm=ring size=1TiB").at("busbw_GBps", 0));
  };
  const std::string servers =
      "ideal-switch library.rings=all-ports scale_up.links=18 scale_up.switches=4 scale_out.kind=clos "
      "scale_out.wiring=rails scale_out.balancing=spray scale_out.bandwidth=5GB/s ";
  CHECK_THAT(bus_bandwidth(servers + "ranks=8"), near(18 * 50, 1e-3));
  CHECK_THAT(bus_bandwidth(servers + "ranks=40 scale_up.chips=8"), near(8 * 5, 1e-3));
  CHECK_THAT(bus_bandwidth(servers + "ranks=288 scale_up.chips=72 scale_out.rails=4"), near(72 * 5, 1e-3));
  CHECK_THAT(bus_bandwidth(servers + "ranks=40 scale_up.chips=8 ranks_per_domain=2 scale_out.planes=3"),
             near(2 * 3 * 5, 1e-3));
  CHECK_THAT(bus_bandwidth("trn2-ultraserver ranks=256 scale_out.bandwidth=1GB/s"), near(64 * 4096.0 / 4178, 1e-3));
  CHECK_THAT(bus_bandwidth("tpu-v4 shape=4x4x8 twist=true"), near(6 * 50 * 0.8, 1e-3));
  CHECK_THAT(bus_bandwidth("ideal-full-mesh ranks=8 library.rings=all-ports"), near(7 * 50, 1e-3));
  CHECK_THAT(bus_bandwidth("ideal-full-mesh ranks=8"), near(50, 1e-3));
}

TEST_CASE("the bottleneck is what limits the time", "[engine]") {
  for (const std::string engine : {" engine=flow", " engine=packet"}) {
    CHECK(bottleneck_of("h100 size=1KiB" + engine) == "latency");
    CHECK(bottleneck_of("ideal-switch size=64MiB" + engine) == "scale-up");
    CHECK(bottleneck_of("h100 ranks=16 collective=all-to-all size=64MiB" + engine) == "nic");
    CHECK(bottleneck_of("trn2-ultraserver collective=all-to-all size=16MiB" + engine) == "torus-z");
    CHECK(bottleneck_of("ideal-clos ranks=64 scale_out.oversubscription=4 collective=all-to-all size=4MiB" + engine) ==
          "leaf-spine");
  }
  CHECK(bottleneck_of(
            "roce ranks=4096 scale_out.balancing=spray scale_out.core_oversubscription=4 collective=all-to-all") ==
        "spine-core");
}

}  // namespace podsim::test
