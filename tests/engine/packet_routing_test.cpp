#include <algorithm>
#include <array>

#include "engine/flow/flow_engine.h"
#include "engine/packet/packet_engine.h"
#include "tests/support/catch.h"
#include "tests/support/fabrics.h"

namespace podsim::test {
namespace {

constexpr std::array each_flow_control{" scale_out.flow_control=credits", " scale_out.flow_control=pfc",
                                       " scale_out.transport=ultra-ethernet"};

/// Runs one transfer of 10 MB, which is 0.2 ms at 50 GB/s, on the packet engine alone.
double transfer_time(const std::string& line, Chip from, Chip to) {
  Program program;
  program.add(transfer_stage(from, to, {10'000'000}));
  return run_packet_engine(Rig(line).fabric, program, {}, {}).time_s;
}

/// Two servers of two chips. Each rail is one switch, so chip0 reaches chip3 only through another chip.
std::string two_rails() {
  std::string links;
  for (const char* link :
       {"0,1,scale_up", "2,3,scale_up", "0,4,scale_out", "2,4,scale_out", "1,5,scale_out", "3,5,scale_out"}) {
    links += fmt::format(R"({}{{"source":{},"target":{},"network":"{}","bandwidth_GBps":50,"latency_s":1e-6}})",
                         links.empty() ? "" : ",", link[0], link[2], link + 4);
  }
  return "ideal-switch graph=\n"
         R"({"nodes":[{"id":0,"role":"chip"},{"id":1,"role":"chip"},{"id":2,"role":"chip"},)"
         R"({"id":3,"role":"chip"},{"id":4,"role":"switch"},{"id":5,"role":"switch"}],"links":[)" +
         links + "]}";
}

}  // namespace

TEST_CASE("under adaptive routing a slow link costs packets no more than a dead one", "[engine]") {
  const std::string clos =
      "roce ranks=32 scale_out.ports=8 engine=packet scale_out.balancing=adaptive "
      "collective=send-recv group_size=2 group_stride=16 size=4MB";
  for (const char* flow_control : each_flow_control) {
    for (const char* link : {"leaf0-spine1", "spine0-core0"}) {
      const std::string line = fmt::format("{}{} scale_out.leaves_per_pod=4 faults=link:{}:", clos, flow_control, link);
      const double dead = time_of(line + "down");
      for (const char* rate : {"1%", "10%", "50%"}) {
        CAPTURE(line, rate);
        CHECK(time_of(line + rate) < 1.1 * dead);
      }
    }
  }
}

TEST_CASE("adaptive routing uses what a slow spine can carry", "[engine]") {
  // Four flows of 20 MB share 3.5 uplinks of 50 GB/s. Even spraying would take 0.8 ms, and three uplinks 0.53 ms.
  for (const char* flow_control : each_flow_control) {
    CAPTURE(flow_control);
    CHECK_THAT(time_of(std::string("roce ranks=8 scale_out.ports=0 scale_out.chips_per_leaf=4 scale_out.header_size=0 "
                                   "engine=packet scale_out.balancing=adaptive faults=link:leaf1-spine0:50%") +
                       flow_control + traffic("0,4,20MB;1,5,20MB;2,6,20MB;3,7,20MB")),
               near(80e6 / 175e9, 0.07));
  }
}

TEST_CASE("packets wait for a link that comes back, and only a lasting cut fails", "[engine]") {
  const auto flap = [](std::string_view link) {
    return fmt::format(" faults=link:{0}:down@50us,link:{0}:100%@5ms", link);
  };
  // A quarter is sent before the link goes down.
  CHECK_THAT(transfer_time("ideal-switch ranks=2" + flap("chip0-switch0"), 0, 1), near(5.15e-3, 0.005));
  // A ring of 3.514 ms waits 10 ms.
  const Rig ring("ideal-switch ranks=8 faults=link:chip0-switch0:down@1ms,link:chip0-switch0:100%@11ms");
  const Program all_reduce = ring.program(algorithm_named("ring", Collective::all_reduce), 100'000'000);
  CHECK_THAT(run_packet_engine(ring.fabric, all_reduce, {}, {}).time_s, near(13.514e-3, 0.01));
  for (const char* flow_control : each_flow_control) {
    const std::string clos = std::string("roce ranks=8 scale_out.ports=4") + flow_control;
    CAPTURE(clos);
    CHECK_THAT(transfer_time(clos + flap("chip0-leaf0"), 0, 7), near(5.15e-3, 0.03));
    CHECK_THAT(transfer_time(clos + flap("chip0-leaf0"), 7, 0), near(5.15e-3, 0.03));
    CHECK_THAT(transfer_time(clos + " faults=switch:leaf0:down,switch:leaf0:100%@5ms", 0, 7), near(5.2e-3, 0.01));
    CHECK_THROWS_WITH(transfer_time(clos + flap("chip0-leaf0") + ",link:chip0-leaf0:down@5.1ms", 0, 7),
                      says("cut chip0"));
  }
}

TEST_CASE("a transport's packets cross a domain to the chip that relays them", "[engine]") {
  for (const char* flow_control : each_flow_control) {
    CAPTURE(flow_control);
    CHECK_THAT(transfer_time(two_rails() + flow_control, 0, 3), near(0.2e-3, 0.04));
    const Outcome lossy =
        simulate_line(two_rails() + flow_control +
                      " engine=packet collective=all-to-all algorithm=direct size=4MB scale_out.loss_rate=0.01")
            .outcome;
    CHECK(lossy.congestion.drops > 0);
    CHECK(lossy.retransmits > 0);
  }
}

}  // namespace podsim::test
