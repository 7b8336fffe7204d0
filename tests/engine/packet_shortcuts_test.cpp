// The packet engine's shortcuts and containers, each against a simpler way to the same result.
#include <set>

#include "engine/packet/kernel/agenda.h"
#include "engine/packet/transport/psn_ring.h"
#include "tests/support/catch.h"
#include "tests/support/fabrics.h"

namespace podsim::test {

TEST_CASE("plain switches and fixed routes give what the general loop gives, to the bit", "[engine]") {
  // A fault turns both shortcuts off, and one that comes after the end changes nothing else.
  const auto congestion_of = [](const std::string& settings) {
    const std::string line =
        "roce ranks=32 scale_out.ports=8 collective=all-to-all skew=1.5 size=8MiB engine=packet " + settings;
    CAPTURE(line);
    const Outcome plain = simulate_line(line).outcome;
    const Outcome general = simulate_line(line + " faults=link:chip0-leaf0:50%@10s").outcome;
    CHECK(plain.time_s == general.time_s);
    CHECK(plain.congestion == general.congestion);
    CHECK(plain.retransmits == general.retransmits);
    CHECK(plain.events == general.events);
    return plain.congestion;
  };
  CHECK(congestion_of("scale_out.balancing=ecmp").pauses > 0);
  CHECK(congestion_of("scale_out.queue_pairs=3").pauses > 0);
  CHECK(congestion_of("scale_out.balancing=adaptive").pauses > 0);
  CHECK(congestion_of("scale_out.congestion_control=dcqcn").ecn_marks > 0);
  CHECK(congestion_of("scale_out.flow_control=none").drops > 0);
  CHECK(congestion_of("scale_out.transport=ultra-ethernet scale_out.balancing=spray").trims > 0);
}

TEST_CASE("an agenda gives its events in order", "[engine]") {
  Random random(7);
  Agenda agenda;
  std::multiset<std::uint64_t> expected;
  for (int step = 0; step < 2000; ++step) {
    if (expected.empty() || random.below(20) < 11) {
      agenda.insert(*expected.insert(random.below(100)));
    } else {
      REQUIRE(agenda.pop() == expected.extract(expected.begin()).value());
    }
    if (step % 500 == 499) {
      agenda.clear();
      expected.clear();
    }
    REQUIRE(agenda.first() == (expected.empty() ? Agenda::none : *expected.begin()));
  }
}

TEST_CASE("a ring of PSNs keeps its records as it wraps and grows", "[engine]") {
  Random random(7);
  PsnRing<std::uint32_t> ring;
  for (int step = 0; step < 2000; ++step) {
    if (ring.empty() || random.below(20) < 11) {
      const std::uint32_t psn = ring.end();
      ring.extend();
      ring[psn] = psn;
    } else {
      REQUIRE(ring[ring.first()] == ring.first());
      ring.drop_first();
    }
  }
}

}  // namespace podsim::test
