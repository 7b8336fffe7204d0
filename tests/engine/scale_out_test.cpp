// Routing by capacity, separate planes, relays and links that come back.
#include <algorithm>

#include "tests/support/catch.h"
#include "tests/support/fabrics.h"

namespace podsim::test {
namespace {

/// Textbook servers: 8 chips on a switch at 450 GB/s, with a NIC of 50 GB/s each.
constexpr const char* textbook_servers =
    "ideal-switch scale_up.chips=8 scale_up.links=9 scale_out.kind=clos scale_out.bandwidth=50GB/s "
    "scale_out.latency=0.5us scale_out.balancing=spray ";

void expect_on_both_engines(const std::string& line, double expected_s, double tolerance = 0.02) {
  CAPTURE(line);
  CHECK_THAT(time_of(line), near(expected_s, tolerance));
  CHECK_THAT(time_of(line + " engine=packet"), near(expected_s, tolerance));
}

std::string random_adaptive_clos(Random& random) {
  // 8 ports make three tiers from 33 chips on.
  std::string line =
      fmt::format("roce ranks={} scale_out.ports={}", random.pick({24, 32, 64, 100}), random.pick({8, 16}));
  line += fmt::format(" scale_out.balancing={}", random.pick({"adaptive", "reps"}));
  line += fmt::format(" scale_out.oversubscription={}", random.pick({1, 2}));
  line += fmt::format(" placement=random seed={} size=64MB ", random.below(100));
  return line + random.pick({"collective=all-to-all", "collective=all-to-all skew=0.5", "collective=send-recv",
                             "algorithm=ring", "algorithm=halving-doubling"});
}

}  // namespace

TEST_CASE("adaptive routing splits traffic by what each path can carry", "[engine]") {
  // 32 flows of 2 ms leave each leaf, by 32 uplinks.
  const std::string shift = "ideal-clos ranks=128 collective=send-recv group_size=2 group_stride=64 size=100MB ";
  for (const std::string balancing : {"adaptive", "reps"}) {
    const std::string line = fmt::format("{}scale_out.balancing={} faults=", shift, balancing);
    CHECK_THAT(time_of(line + "switch:spine0:25%"), near(2e-3 * 32 / 31.25, 0.002));
    // Leaf 0 sends to leaf 2. Faults on one path do not add up, and those on different paths do.
    CHECK_THAT(time_of(line + "link:leaf0-spine0:50%,link:leaf2-spine0:50%"), near(2e-3 * 32 / 31.5, 0.002));
    CHECK_THAT(time_of(line + "link:leaf0-spine0:50%,link:leaf2-spine1:down"), near(2e-3 * 32 / 30.5, 0.002));
  }
  CHECK_THAT(time_of(shift + "faults=switch:spine0:25%"), near(8e-3, 0.002));

  // Four pods of 16 chips. A pod has 16 uplinks, of which core 0 takes 2, and all its chips send to another pod.
  const std::string pods =
      "ideal-clos ranks=64 scale_out.ports=8 scale_out.chips_per_leaf=4 collective=send-recv group_size=2 "
      "group_stride=32 size=100MB scale_out.balancing=adaptive faults=switch:core0:";
  CHECK_THAT(time_of(pods + "50%"), near(2e-3 * 16 / 15, 0.002));
  CHECK_THAT(time_of(pods + "down"), near(2e-3 * 16 / 14, 0.002));
}

TEST_CASE("a healthy fabric that adapts takes as long as a sprayed one", "[engine]") {
  Random random(11);
  for (int trial = 0; trial < 10; ++trial) {
    const std::string line = random_adaptive_clos(random);
    CAPTURE(line);
    CHECK(time_of(line) == time_of(line + " scale_out.balancing=spray"));
  }
}

TEST_CASE("under adaptive routing a slow link or switch costs no more than a dead one", "[engine]") {
  Random random(12);
  for (int trial = 0; trial < 120; ++trial) {
    const std::string line = random_adaptive_clos(random) + random.pick({"", "", " scale_out.planes=2"});
    const Fabric fabric = Rig(line).fabric;
    const Node first_spine = fabric.node_ranges().at(2).first;
    const Node node = first_spine + random.below(fabric.nodes() - first_spine);
    const std::string plane = line.ends_with("planes=2") ? "p1" : "";
    const LinkId link = fabric.link_at(node, random.below(fabric.ports(node)));
    const bool is_switch = random.below(3) == 0 && fabric.range_of(node).count > 1;
    std::string subject = (is_switch ? "switch:" + fabric.node_name(node) : "link:" + fabric.link_name(link));
    subject.insert(subject.find(':') + 1 + fabric.node_name(node).size(), plane);
    const std::string faulty = fmt::format("{} faults={}:", line, subject);
    const std::string capacity = random.pick({"0.1%", "10%", "50%", "90%"});
    CAPTURE(faulty, capacity);
    const double slow_s = time_of(faulty + capacity);
    CHECK(slow_s <= time_of(faulty + "down") * 1.02);
    CHECK(slow_s >= time_of(line) * 0.98);
  }
}

TEST_CASE("a fault in one plane costs only that plane", "[engine]") {
  // Each chip sends 20 MB to the other leaf, which takes 0.4 ms in one plane.
  const std::string line =
      "ideal-clos ranks=8 scale_out.chips_per_leaf=4 scale_out.planes=4 collective=send-recv group_size=2 "
      "group_stride=4 size=20MB faults=";
  expect_on_both_engines(line + "switch:leaf0p1:down", 0.4e-3 / 3, 0.03);
  expect_on_both_engines(line + "link:chip2-leaf0p3:down", 0.4e-3 / 3, 0.03);
  expect_on_both_engines(line + "switch:leaf0p1:down,switch:leaf1p1:down", 0.4e-3 / 3, 0.03);
  expect_on_both_engines(line + "switch:leaf0p1:down,switch:leaf1p2:down", 0.4e-3 / 2, 0.03);
  expect_on_both_engines(line + "switch:leaf0p1:50%", 0.4e-3 / 2, 0.03);
  expect_on_both_engines(line + "switch:leaf0p1:50% scale_out.balancing=adaptive", 0.4e-3 / 3.5, 0.1);
  // A name without a plane covers them all, whether or not they are built apart.
  CHECK_THAT(time_of(line + "switch:leaf0:50%,switch:leaf1p1:100%"), near(time_of(line + "switch:leaf0:50%")));
  CHECK_THROWS_WITH(time_of(line + "switch:leaf0:down,switch:leaf1p1:down"), says("in every plane"));
  CHECK_THAT(refusal([&] { time_of(line + "switch:leaf0p4:down"); }), says("up to plane 3"));
  CHECK_THAT(refusal([&] { time_of(line + "link:leaf0p1-spine0p2:down"); }), says("has no link to"));
  CHECK_THAT(refusal([&] { time_of(line + "switch:leaf0p:down"); }), says("is not a node's name"));
}

TEST_CASE("planes that are built apart run as fast as merged ones", "[engine]") {
  for (const std::string line : {"gaudi3 ranks=128 collective=all-to-all", "gaudi3 ranks=128 algorithm=ring",
                                 "roce ranks=100 scale_out.planes=2 scale_out.ports=8 collective=all-to-all"}) {
    CAPTURE(line);
    CHECK_THAT(time_of(line + " faults=switch:leaf0p1:100%"), near(time_of(line + " faults=switch:leaf0:100%")));
  }
}

TEST_CASE("rail-only routes cross the domain to the receiver's rail", "[engine]") {
  const std::string rails = std::string(textbook_servers) + "scale_out.wiring=rail-only ";
  // 24 of a chip's 32 pieces leave its server, and each NIC carries as many.
  expect_on_both_engines(rails + "ranks=32 collective=all-to-all algorithm=direct size=32MB", 24e6 / 50e9);
  // Two chips share chip 2's NIC.
  expect_on_both_engines(rails + "ranks=24" + traffic("0,10,20MB;1,18,20MB"), 40e6 / 50e9);
  // The last server has no chip on rail 5, so chip 8 uses its own, and chip 0 passes the data on.
  expect_on_both_engines(rails + "ranks=9" + traffic("8,5,20MB"), 20e6 / 50e9);
  // The 16,384 chips of a pod are added up by rail. Its 2.7e8 pairs, one by one, would not suit a quick test.
  CHECK_THAT(time_of(rails + "ranks=16384 collective=all-to-all algorithm=direct size=1638.4MB"),
             near(16376 * 1e5 / 50e9, 1e-3));
  CHECK(Rig("h100 ranks=512 scale_out.wiring=rail-only").fabric.node_ranges().back().count == 8);
  CHECK_THAT(refusal([] { Rig("tpu-v4 shape=2x2x4 ranks=32 scale_out.wiring=rail-only").fabric.chips(); }),
             says("tori"));
}

TEST_CASE("a chip with a dead NIC relays only if the user asks", "[engine]") {
  for (const std::string wiring : {"rails", "rail-only"}) {
    // Chip 0 stands in for chip 3, and so carries two flows.
    const std::string line =
        fmt::format("{}ranks=16 faults=link:chip3-leaf3:down scale_out.wiring={}", textbook_servers, wiring);
    const std::string flows = traffic("3,11,20MB;0,8,20MB;1,9,20MB;2,10,20MB;4,12,20MB");
    CHECK_THROWS_WITH(time_of(line + flows), says("scale-out links cut chip"));
    expect_on_both_engines(fmt::format("{} scale_out.relay=true{}", line, flows), 40e6 / 50e9);
    expect_on_both_engines(line + " scale_out.relay=true" + traffic("11,3,20MB"), 20e6 / 50e9);
  }
}

TEST_CASE("relayed packets cannot deadlock, however few the credits", "[engine]") {
  for (const char* domain : {"switched", "full-mesh", "twin-switched"}) {
    const std::string line = std::string(textbook_servers) +
                             "ranks=21 scale_up.links=1 scale_up.credits=2 scale_out.credits=2 " +
                             "scale_out.flow_control=credits scale_out.wiring=rail-only scale_out.relay=true " +
                             "faults=link:chip9-leaf1:down collective=all-to-all size=2MB scale_up.kind=" + domain;
    CAPTURE(line);
    CHECK(time_of(line + " engine=packet") >= time_of(line));
  }
}

TEST_CASE("the flow engine waits for a link that comes back", "[engine]") {
  const std::string ring = "ideal-switch ranks=8 algorithm=ring size=100MB faults=link:chip0-switch0:down";
  const std::string back = ",link:chip0-switch0:100%@11ms";
  CHECK_THAT(time_of(ring + "@1ms" + back), near(13.514e-3, 1e-3));
  CHECK_THAT(time_of(ring + back), near(14.514e-3, 1e-3));
  CHECK_THAT(time_of(ring + "@1ms,link:chip5-switch0:50%@2ms,link:chip5-switch0:100%@3ms" + back),
             near(13.514e-3, 1e-3));
  CHECK_THROWS_WITH(time_of(ring + "@1ms,link:chip5-switch0:50%@2ms"), says("cut chip0 off"));

  // Only the transfer that needs the link waits, and the other has the receiver to itself meanwhile.
  const Outcome outcome =
      simulate_line("ideal-switch ranks=4 faults=link:chip0-switch0:down" + back + traffic("0,1,100MB;2,1,100MB"))
          .outcome;
  CHECK_THAT(outcome.stages[0].end_s, near(13e-3, 1e-3));
  CHECK_THAT(outcome.stages[1].end_s, near(2e-3, 1e-3));

  const std::string step = "h100 ranks=16 model=llama-3.1-8b accumulation=1";
  CHECK(time_of(step + " faults=link:chip3-leaf3:down,link:chip3-leaf3:100%@100s") > 100);
}

}  // namespace podsim::test
