#include <algorithm>

#include "engine/packet/transport/entropy.h"
#include "engine/packet/transport/nscc.h"
#include "tests/support/catch.h"
#include "tests/support/fabrics.h"

namespace podsim::test {
namespace {

/// The network of the comparisons with uet-htsim: 8 leaves of 16 hosts under 16 spines, with links of 400 Gb/s and 1
/// us.
std::string like_uet_htsim() {
  return "roce ranks=128 engine=packet scale_out.ports=0 scale_out.chips_per_leaf=16 scale_out.header_size=64 "
         "scale_out.transport=ultra-ethernet scale_out.balancing=spray";
}

/// Transfers of 4 MiB from `count` hosts, starting at `first`, to the hosts that `target` names.
std::string four_mib_from(int first, int count, int (*target)(int)) {
  std::string lines;
  for (int host = first; host < first + count; ++host) lines += fmt::format("{},{},4MiB;", host, target(host));
  return traffic(lines);
}

/// uet-htsim's times are medians over five seeds too.
double median_time_of(const std::string& line) {
  std::vector<double> times(5);
  for (int seed = 0; seed < 5; ++seed) times[seed] = time_of(fmt::format("{} seed={}", line, seed));
  std::ranges::sort(times);
  return times[2];
}

/// A round trip of 10 us at 15 GB/s: the gain is 1, the largest window 225 kB, and the target 7.5 us.
NsccParameters reference_rules() { return {{{15e9}, 10'000'000}, Cable{.packet = {4000}}, true}; }

constexpr Picoseconds one_microsecond = 1'000'000;

}  // namespace

TEST_CASE("Ultra Ethernet takes what uet-htsim gives", "[engine][slow]") {
  CHECK_THAT(time_of(like_uet_htsim() + traffic("0,64,1MiB")), near(29.554e-6, 0.001));
  const Outcome incast = simulate_line(like_uet_htsim() + four_mib_from(64, 8, [](int) { return 0; })).outcome;
  CHECK_THAT(incast.time_s, near(697.9e-6, 0.05));
  CHECK(incast.congestion.trims > 0);
  CHECK(incast.congestion.pauses == 0);
  CHECK(incast.congestion.max_queue_bytes == 101 * 4096);  // 8.338 us at 50 GB/s, in whole packets
  const std::string shift = like_uet_htsim() + four_mib_from(0, 128, [](int host) { return (host + 64) % 128; });
  CHECK_THAT(median_time_of(shift), near(102.4e-6, 0.05));
  CHECK_THAT(median_time_of(shift + " scale_out.balancing=reps scale_out.oversubscription=4"), near(375.4e-6, 0.05));
  CHECK_THAT(median_time_of(shift + " scale_out.balancing=adaptive scale_out.oversubscription=4"),
             near(373.2e-6, 0.05));
  CHECK_THAT(median_time_of(shift + " scale_out.balancing=adaptive faults=switch:spine0:25%"), near(104.3e-6, 0.05));
}

TEST_CASE("only the packets that were trimmed or dropped are sent again", "[engine]") {
  const std::string line = like_uet_htsim() + four_mib_from(64, 16, [](int) { return 0; });
  const Outcome trimmed = simulate_line(line).outcome;
  CHECK(trimmed.congestion.drops == 0);
  CHECK(trimmed.retransmits >= trimmed.congestion.trims);
  CHECK(trimmed.retransmits < trimmed.congestion.trims * 21 / 20);  // a few time out for want of an ACK
  const Outcome dropped = simulate_line(line + " scale_out.trimming=false").outcome;
  CHECK(dropped.congestion.trims == 0);
  CHECK(dropped.congestion.max_queue_bytes == 502 * 4096);
  CHECK(dropped.retransmits >= dropped.congestion.drops);
  CHECK(dropped.congestion.drops > 0);
}

TEST_CASE("every transfer completes under Ultra Ethernet, whichever packets are lost", "[engine]") {
  Random random(31);
  for (int seed = 0; seed < 200; ++seed) {
    const std::uint64_t bytes = 1 + random.below(random.pick({100, 20'000, 300'000}));
    const std::string line =
        fmt::format(
            "roce ranks=8 scale_out.ports=4 engine=packet scale_out.transport=ultra-ethernet seed={} "
            "scale_out.loss_rate=0.1 scale_out.balancing={} scale_out.trimming={}",
            seed, random.pick({"ecmp", "spray", "reps", "adaptive"}), random.pick({true, false})) +
        traffic(fmt::format("0,7,{0};1,7,{0};6,7,{0};7,0,{0}", bytes));
    CAPTURE(line);
    const Outcome outcome = simulate_line(line).outcome;  // a transfer that is left open throws
    CHECK(outcome.time_s > 3 * static_cast<double>(bytes) / 50e9);
  }
}

TEST_CASE("trimmed headers do not starve data, even if they are nearly as large", "[engine]") {
  const Outcome outcome = simulate_line(
                              "roce ranks=16 scale_out.ports=8 engine=packet scale_out.transport=ultra-ethernet "
                              "scale_out.latency=0 scale_out.packet_size=100 collective=all-to-all size=4kB")
                              .outcome;
  CHECK(outcome.congestion.trims > 0);
}

TEST_CASE("selective retransmission keeps the cost of 0.1% loss under a half", "[engine][slow]") {
  const std::string line = like_uet_htsim() + " collective=all-to-all size=16MiB";
  const Outcome lossy = simulate_line(line + " scale_out.loss_rate=0.001").outcome;
  CHECK(lossy.congestion.drops > 1000);
  CHECK(lossy.time_s < 1.5 * time_of(line));
}

TEST_CASE("NSCC cuts its window by the excess delay, at most once a round trip", "[engine]") {
  const NsccParameters rules = reference_rules();
  NsccWindow window(rules);
  CHECK_THAT(window.bytes(), near(225e3));
  // Unmarked or not, ACKs of no new bytes within the first round trip move only the mean delay, here to 10 us.
  for (int ack = 0; ack < 3000; ++ack) window.on_ack(rules, {0, 20e6, true}, 0, 9 * one_microsecond);
  CHECK_THAT(window.bytes(), near(225e3));
  // The factor is 1 - 0.8 x 2.5 / 10, and each round trip adds 0.15 packets.
  for (int ack = 0; ack < 2; ++ack) window.on_ack(rules, {0, 20e6, true}, 0, 11 * one_microsecond);
  CHECK_THAT(window.bytes(), near(0.8 * 225e3 + 600));
  // Without a mark, a late ACK of 40 kB adds 5 packets x 40 kB / window.
  window.on_ack(rules, {40e3, 20e6, false}, 0, 12 * one_microsecond);
  CHECK_THAT(window.bytes(), near(180'600 + 5 * 4000 * 40e3 / 180'600));
}

TEST_CASE("NSCC's quick adapt sets the window to what got through", "[engine]") {
  const NsccParameters rules = reference_rules();
  NsccWindow window(rules);
  window.on_nak(rules, 4000, 200e3, 10 * one_microsecond);  // begins a period of 17.5 us
  CHECK_THAT(window.bytes(), near(221e3));
  window.on_ack(rules, {12e3, 20e6, true}, 188e3, 15 * one_microsecond);
  window.on_nak(rules, 4000, 8000, 28 * one_microsecond);
  CHECK_THAT(window.bytes(), near(12e3));
  window.on_nak(rules, 4000, 4000, 29 * one_microsecond);  // it was in flight at the cut
  CHECK_THAT(window.bytes(), near(12e3));
}

TEST_CASE("oblivious spraying takes every entropy in each round, and REPS the oldest good one", "[engine]") {
  std::vector<int> uses(256);
  for (std::uint32_t count = 0; count < 512; ++count) ++uses[oblivious_entropy(5, count)];
  CHECK(std::ranges::count(uses, 2) == 256);

  Reps reps;
  CHECK(reps.next(99, 1) == 99);
  for (std::uint8_t entropy = 0; entropy < 10; ++entropy) reps.recycle(entropy);
  for (int entropy = 2; entropy < 10; ++entropy) CHECK(reps.next(99, 1) == entropy);
  CHECK(reps.next(99, 1) == 99);
  reps.on_timeout(1);
  CHECK(reps.next(99, 9'999 * one_microsecond) < 10);
  CHECK(reps.next(99, 10'001 * one_microsecond) == 99);
}

}  // namespace podsim::test
