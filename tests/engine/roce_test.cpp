#include <algorithm>
#include <cmath>

#include "engine/packet/transport/dcqcn.h"
#include "tests/support/catch.h"
#include "tests/support/fabrics.h"

namespace podsim::test {
namespace {

Outcome by_packets(const std::string& line, int threads = 1) {
  return simulate_line(line + " engine=packet", threads).outcome;
}

std::string incast(int senders, std::string_view size) {
  std::string lines;
  for (int sender = 1; sender <= senders; ++sender) lines += fmt::format("{},0,{};", sender, size);
  return traffic(lines);
}

// Times from htsim's RoCE model, with 400 Gb/s links of 1 us and packets of 4,096 + 64 bytes.
std::string like_htsim() { return "roce scale_out.header_size=64"; }

}  // namespace

TEST_CASE("one flow takes what htsim gives over 2, 4 and 6 links", "[engine]") {
  const std::string three_tiers = like_htsim() + " ranks=16 scale_out.ports=4";
  CHECK_THAT(by_packets(three_tiers + traffic("0,1,1MiB")).time_s, near(25.385e-6, 0.01));
  CHECK_THAT(by_packets(three_tiers + traffic("0,2,1MiB")).time_s, near(29.554e-6, 0.01));
  CHECK_THAT(by_packets(three_tiers + traffic("0,4,1MiB")).time_s, near(33.723e-6, 0.01));
}

TEST_CASE("seven flows into one host take what htsim gives", "[engine]") {
  CHECK_THAT(by_packets(like_htsim() + incast(7, "1MiB")).time_s, near(153.18e-6, 0.02));
}

TEST_CASE("pauses hold up a bystander as they do in htsim", "[engine]") {
  const std::string line = like_htsim() + " ranks=16 scale_out.chips_per_leaf=8 scale_out.oversubscription=8" +
                           traffic("1,0,4MiB;2,0,4MiB;3,0,4MiB;8,0,4MiB;9,7,4MiB");
  const Outcome deep = by_packets(line);
  CHECK(deep.congestion.pauses == 0);
  CHECK_THAT(deep.stages[4].end_s, near(178.6e-6, 0.1));
  const Outcome paused =
      by_packets(line + fmt::format(" scale_out.pause_at={} scale_out.resume_at={}", 75 * 4160, 60 * 4160));
  CHECK(paused.congestion.drops == 0);
  CHECK_THAT(paused.stages[4].end_s, near(348e-6, 0.1));
}

TEST_CASE("an incast of 1,000 loses nothing with PFC, and pauses less with DCQCN", "[engine][slow]") {
  const Outcome two_tiers = by_packets("roce" + incast(1000, "256KiB"));
  CHECK(two_tiers.congestion.pauses > 0);
  CHECK(two_tiers.congestion.drops + two_tiers.retransmits == 0);
  CHECK_THAT(two_tiers.time_s, near(1000 * 64 * 4178 / 50e9, 0.01));

  const std::string one_switch = "roce scale_out.ports=1024 scale_out.switch_buffer=320MB" + incast(1000, "1MiB");
  const Outcome plain = by_packets(one_switch);
  const Outcome slowed = by_packets(one_switch + " scale_out.congestion_control=dcqcn");
  CHECK(plain.congestion.drops + slowed.congestion.drops + plain.congestion.ecn_marks == 0);
  CHECK(slowed.congestion.ecn_marks > 0);
  CHECK(2 * slowed.congestion.pauses < plain.congestion.pauses);
}

TEST_CASE("under DCQCN n long flows settle near an nth of the rate each", "[engine][slow]") {
  for (const int flows : {2, 8}) {
    // They start one after another, so that equal rates are not simply left over from an equal start.
    std::string lines;
    for (int flow = 1; flow <= flows; ++flow) lines += fmt::format("{},0,{}MB,{}us;", flow, 4000 / flows, 100 * flow);
    const Outcome outcome =
        by_packets("roce scale_out.congestion_control=dcqcn scale_out.packet_size=8192" + traffic(lines));
    for (const StageTime& flow : outcome.stages)
      CHECK_THAT(4e9 / flows / (flow.end_s - flow.start_s), near(50e9 / flows, 0.2));
  }
}

TEST_CASE("DCQCN follows its published rules", "[engine]") {
  constexpr Picoseconds microsecond = 1'000'000;
  const Dcqcn parameters{{1000}, {5000}, 0.2, 0.25, {}, {10 * microsecond}, {100 * microsecond},
                         {1000}, 2,      {1}, {4},  {1}};
  CHECK(mark_probability(parameters, 1000) == 0);
  CHECK_THAT(mark_probability(parameters, 2000), near(0.05));
  CHECK(mark_probability(parameters, 5001) == 1);

  DcqcnSender sender({1024});
  sender.on_cnp(parameters, 0);  // alpha is 1
  CHECK(sender.rate().bytes_per_second == 512);
  sender.on_cnp(parameters, 25 * microsecond);  // two intervals without a CNP leave alpha at 9/16
  CHECK(sender.rate().bytes_per_second == 512 * (1 - 9.0 / 32));
  sender.send(parameters, 125 * microsecond, 1);  // fast recovery, half way to 512
  CHECK(sender.rate().bytes_per_second == 440);
  sender.send(parameters, 325 * microsecond, 1);  // two additive steps: to 513 and 514
  CHECK(sender.rate().bytes_per_second == ((440 + 513) / 2.0 + 514) / 2);
  sender.send(parameters, 325 * microsecond, 2998);  // two more by the byte count, and then both counts are one past F
  CHECK(sender.rate().bytes_per_second == (((495.25 + 515) / 2 + 516) / 2 + 520) / 2);
}

TEST_CASE("every transfer completes when links lose packets", "[engine]") {
  for (const char* variant :
       {"", " scale_out.balancing=spray", " scale_out.queue_pairs=4", " scale_out.flow_control=credits",
        " scale_out.flow_control=none scale_out.congestion_control=dcqcn"}) {
    const std::string line =
        std::string("roce ranks=16 scale_out.ports=4 collective=all-to-all size=2MiB scale_out.loss_rate=1e-3") +
        variant;
    CAPTURE(line);
    const Outcome outcome = by_packets(line);
    // Acknowledgements, about one for 16 packets, are lost too.
    CHECK_THAT(static_cast<double>(outcome.congestion.drops), near(1e-3 * outcome.packet_hops * 17 / 16, 0.45));
    CHECK(outcome.retransmits > 0);
    const Outcome again = by_packets(line, 3);
    CHECK(again.time_s == outcome.time_s);
    CHECK((again.detail.link_congestion == outcome.detail.link_congestion));
  }
}

TEST_CASE("a lost last packet costs one timeout", "[engine]") {
  // Transfers of one packet each, well apart. It or its acknowledgement is lost on one of four links.
  std::string lines;
  for (int transfer = 0; transfer < 4000; ++transfer) lines += fmt::format("0,1,4096,{}us;", 10 * transfer);
  const Outcome outcome = by_packets("roce scale_out.loss_rate=1e-3 scale_out.retransmit_timeout=1ms" + traffic(lines));
  constexpr double round_trip_s = 4e-6 + 2 * (4178 + 82) / 50e9;
  std::uint64_t timeouts = 0;
  for (const StageTime& transfer : outcome.stages) {
    const double waited_s = transfer.end_s - transfer.start_s - round_trip_s;
    timeouts += std::llround(waited_s / 1e-3);
    if (waited_s < 1.5e-3) REQUIRE(std::abs(std::remainder(waited_s, 1e-3)) < 0.2e-6);
  }
  CHECK(timeouts > 5);
  CHECK(timeouts == outcome.congestion.drops);
  CHECK(timeouts == outcome.retransmits);
}

TEST_CASE("packets are lost without PFC, or with too little headroom", "[engine]") {
  const std::string line = "roce scale_out.switch_buffer=4MB" + incast(8, "2MiB");
  CHECK(by_packets(line).congestion.drops == 0);
  for (const char* change : {" scale_out.flow_control=none", " scale_out.headroom=50kB"}) {
    const Outcome outcome = by_packets(line + change);
    CHECK(outcome.congestion.drops > 0);
    CHECK(outcome.retransmits >= outcome.congestion.drops);
  }
}

TEST_CASE("senders that overrun a tiny buffer in step still finish", "[engine]") {
  for (const char* balancing : {"ecmp", "spray"}) {
    CHECK_NOTHROW(by_packets(fmt::format(
        "roce scale_out.flow_control=none scale_out.switch_buffer=200kB max_events=3e6 scale_out.balancing={}{}",
        balancing, incast(8, "1MiB"))));
  }
}

TEST_CASE("a long pause is no loss, even if a link dies later", "[engine]") {
  const std::string line = "roce ranks=96" + incast(8, "2MiB") + " faults=link:chip0-leaf0:2%";
  CHECK(by_packets(line + ",switch:spine0:down@10s").time_s == by_packets(line).time_s);
}

TEST_CASE("the headroom that is asked for is always enough", "[engine]") {
  Random random(31);
  for (int trial = 0; trial < 30; ++trial) {
    std::string line =
        fmt::format("roce ranks=16 scale_out.ports=4 scale_out.pause_at={}", random.pick({1, 9000, 50'000}));
    line += fmt::format(" scale_out.latency={}", random.pick({"10ns", "300ns", "2us"}));
    line += fmt::format(" scale_out.pause_response={}", random.pick({"0s", "1us"}));
    line += fmt::format(" scale_out.balancing={}", random.pick({"ecmp", "spray"}));
    std::string lines;
    for (int flow = 0; flow < 20; ++flow) {
      const std::uint32_t from = random.below(16);
      const std::uint32_t to = random.below(3);
      lines += fmt::format("{},{},{};", from, to, 1 + random.below(1'000'000));
    }
    CAPTURE(line, lines);
    const Outcome outcome = by_packets(line + traffic(lines));
    CHECK(outcome.congestion.pauses > 0);
    CHECK(outcome.congestion.drops == 0);
  }
}

TEST_CASE("a PFC deadlock names the switches that pause each other", "[engine]") {
  // Each of five leaves keeps two of five spines, which leaves one ring. Every flow goes two leaves round it.
  std::string faults;
  std::string lines;
  for (int leaf = 0; leaf < 5; ++leaf) {
    for (int step = 2; step < 5; ++step)
      faults += fmt::format("{}link:leaf{}-spine{}:down", faults.empty() ? "" : ",", leaf, (leaf + step) % 5);
    for (int slot = 0; slot < 5; ++slot)
      lines += fmt::format("{},{},8MB;", 5 * leaf + slot, 5 * ((leaf + 2) % 5) + slot);
  }
  const std::string line =
      "roce ranks=25 scale_out.ports=10 scale_out.leaves_per_pod=10 scale_out.chips_per_leaf=5 scale_out.pause_at=50kB "
      "faults=" +
      faults + traffic(lines);
  CHECK_THROWS_WITH(by_packets(line), says("PFC deadlock: chip10 waits for a transfer from chip0") &&
                                          says("leaf0 is paused by spine1, spine1 is paused by leaf1"));
}

}  // namespace podsim::test
