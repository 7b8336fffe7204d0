// Fast-forwarding against the exact run of the same packets. Its gain is guarded by counting hops.
#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "tests/support/catch.h"
#include "tests/support/fabrics.h"

namespace podsim::test {
namespace {

Outcome fast_forwarded(const std::string& line, int threads = 1) {
  return simulate_line(line + " engine=packet fast_forward=true", threads).outcome;
}

/// Checks the time, each rank's finish and each link's counters against the exact run. Returns the gain in hops.
double gain_over_exact(const std::string& line) {
  CAPTURE(line);
  const Outcome exact = simulate_line(line + " engine=packet").outcome;
  const Outcome fast = fast_forwarded(line);
  CHECK_FALSE(exact.approximate);
  CHECK(fast.approximate == (fast.skipped > 0));
  CHECK_THAT(fast.time_s, near(exact.time_s, 0.02));
  const auto worst_gap = [](const std::vector<double>& ours, const std::vector<double>& theirs) {
    double gap = 0;
    for (std::size_t index = 0; index < theirs.size(); ++index)
      gap = std::max(gap, std::abs(ours.at(index) - theirs[index]));
    return gap / std::ranges::max(theirs);
  };
  CHECK(worst_gap(fast.detail.finish_s, exact.detail.finish_s) <= 0.02);
  CHECK(worst_gap(fast.detail.link_bytes, exact.detail.link_bytes) <= 0.03);
  CHECK(worst_gap(fast.detail.link_busy_s, exact.detail.link_busy_s) <= 0.03);
  return exact.packet_hops / fast.packet_hops;
}

}  // namespace

TEST_CASE("fast-forwarding 1 GiB takes a thirtieth of the hops, and the time that the links' rate gives", "[engine]") {
  // Each of 8 ranks sends 7 messages of 32,768 packets over two links of 50 GB/s. Ethernet adds 82 bytes to a packet.
  for (const auto& [system, wire_bytes] :
       {std::pair{"ideal-switch", 4096}, {"roce", 4178}, {"roce scale_out.transport=ultra-ethernet", 4178}}) {
    for (const char* collective : {"all-to-all", "all-gather algorithm=ring"}) {
      CAPTURE(system, collective);
      const Outcome outcome = fast_forwarded(fmt::format("{} ranks=8 size=1GiB collective={}", system, collective));
      CHECK_THAT(outcome.time_s, near(7 * 32'768 * (wire_bytes / 50e9), 0.02));
      CHECK(outcome.packet_hops <= 8 * 7 * 32'768 * 2 / 30.0);
      CHECK(outcome.skipped > 0.96);
    }
  }
}

TEST_CASE("fast-forwarding repeats the rounds of rings and pipelines", "[engine]") {
  // No message here is long enough for a skip within it.
  CHECK(gain_over_exact("ideal-switch ranks=48 algorithm=ring size=6MiB") > 4);
  CHECK(gain_over_exact("roce ranks=48 algorithm=ring size=6MiB") > 4);
  CHECK(gain_over_exact("roce ranks=4 algorithm=ring collective=broadcast size=128MiB library.chunk_bytes=128KiB") > 4);
}

TEST_CASE("rounds are not skipped while sources that run ahead slow the rest of their pipeline", "[engine]") {
  // No NIC is full here, and the rounds speed up once the sources have finished.
  gain_over_exact("h100 ranks=8 ranks_per_domain=4 network=roce algorithm=in-switch size=89MB");
}

TEST_CASE("a skip stops short of ends, starts and faults", "[engine]") {
  const std::string pair = " ranks=4" + traffic("0,1,200MB;2,3,100MB");
  for (const std::string system : {"ideal-clos", "roce", "roce scale_out.transport=ultra-ethernet"}) {
    CHECK(gain_over_exact(system + " ranks=4" + traffic("0,1,200MB;0,2,50MB,0.001;2,3,30MB,0.002")) > 5);
    CHECK(gain_over_exact(system + pair + " faults=rank:2:late=3ms") > 5);
    CHECK(gain_over_exact(system + pair + " faults=link:chip0-leaf0:50%@1ms") > 5);
    CHECK(gain_over_exact(system + pair + " faults=link:chip0-leaf0:down@1ms,link:chip0-leaf0:100%@2ms") > 2);
  }
}

TEST_CASE("fast-forwarding keeps to folded tori, several queue pairs and both tiers at once", "[engine]") {
  CHECK(gain_over_exact("tpu-v4 shape=4x4x4 collective=all-to-all size=256MiB") > 5);
  CHECK(gain_over_exact("roce ranks=4 collective=all-to-all size=128MiB scale_out.queue_pairs=3") > 5);
  CHECK(gain_over_exact("h100 ranks=4 ranks_per_domain=2 collective=all-to-all algorithm=direct size=256MiB") > 5);
}

TEST_CASE("a queue that fills under steady rates is simulated until it pauses its senders", "[engine]") {
  // Two senders share a receiver. Rank 0 also sends to rank 3, and that flow slows only once rank 0 is paused.
  const std::string line = "roce ranks=4 scale_out.pause_at=10MB" + traffic("0,2,200MB;1,2,400MB;0,3,200MB");
  CHECK(gain_over_exact(line) > 1.5);
  CHECK(fast_forwarded(line).congestion.max_queue_bytes > 19'000'000);
}

TEST_CASE("trains keep to the exact run round a dead link and through pipelines", "[engine][slow]") {
  // Skips alone gain under three times on these, since their queues fill for much of the run.
  CHECK(gain_over_exact("tpu-v4 ranks=64 collective=all-to-all size=512MiB faults=link:chip0-chip1:down") > 30);
  CHECK(gain_over_exact("h100 ranks=16 size=1GiB") > 30);
}

TEST_CASE("trains give way where they would hide what packets show", "[engine][slow]") {
  // In trains the first is 19% fast, since a blocked link holds up fewer others. The second is 5% slow, since few
  // trains spread over many circuits.
  for (const std::string line : {"tpu-v5e ranks=256 collective=send-recv placement=random size=40MiB seed=1",
                                 "ideal-direct-connect collective=send-recv group_size=2 group_stride=56 size=24MiB"}) {
    CHECK_THAT(fast_forwarded(line).time_s, near(simulate_line(line + " engine=packet").outcome.time_s, 0.02));
  }
}

TEST_CASE("nothing is skipped while Ultra Ethernet's queues overflow", "[engine][slow]") {
  const std::string line =
      "roce ranks=128 collective=send-recv placement=random size=60MiB network=ultra-ethernet "
      "scale_out.oversubscription=2";
  const Outcome fast = fast_forwarded(line);
  CHECK_THAT(fast.time_s, near(simulate_line(line + " engine=packet").outcome.time_s, 0.02));
  CHECK(fast.retransmits == fast.congestion.trims);
}

TEST_CASE("a switch forwards a train before its last packet is in", "[engine]") {
  // Each round is 8,192 packets, so storing a whole train of 64 would add 0.8% to the flow engine's time.
  const std::string line = "ideal-switch ranks=32 collective=all-gather algorithm=ring size=1GiB";
  CHECK_THAT(fast_forwarded(line).time_s, near(simulate_line(line).outcome.time_s, 0.001));
}

TEST_CASE("trains that meet a pause give way to single packets", "[engine]") {
  // Each sender is paused once 200 kB of its packets wait, which is less than one train.
  const Outcome outcome = fast_forwarded("roce ranks=4 scale_out.pause_at=200kB" + traffic("0,2,12GB;1,2,12GB"));
  CHECK(outcome.congestion.drops == 0);
  CHECK(outcome.congestion.pauses > 0);
  CHECK_THAT(outcome.time_s, near(24e9 * 4178 / 4096 / 50e9, 0.01));
}

TEST_CASE("nothing is skipped under RoCE's losses, or in a short run", "[engine]") {
  for (const std::string line : {"roce ranks=2 size=64MiB scale_out.loss_rate=1e-5", "roce ranks=8 size=256KiB"}) {
    const Outcome exact = simulate_line(line + " engine=packet").outcome;
    const Outcome fast = fast_forwarded(line);
    CHECK_FALSE(fast.approximate);
    CHECK(fast.time_s == exact.time_s);
    CHECK(fast.events == exact.events);
  }
}

TEST_CASE("fast-forwarded results are identical on any number of threads", "[engine]") {
  for (const std::string line :
       {"roce ranks=6 collective=all-to-all size=256MiB scale_out.transport=ultra-ethernet faults=rank:3:late=1ms",
        "ideal-switch ranks=24 algorithm=ring size=12MiB", "h100 ranks=16 size=1GiB"}) {
    const Outcome one = fast_forwarded(line, 1);
    const Outcome three = fast_forwarded(line, 3);
    CHECK(one.skipped > 0);
    CHECK(one.skipped == three.skipped);
    CHECK(one.events == three.events);
    CHECK(one.congestion == three.congestion);
    CHECK(one.detail.finish_s == three.detail.finish_s);
    CHECK(one.detail.link_bytes == three.detail.link_bytes);
  }
}

}  // namespace podsim::test
