#include "collectives/channels.h"

#include <string>

#include "library/collective_library.h"
#include "tests/support/catch.h"
#include "tests/support/fabrics.h"

namespace podsim::test {
namespace {

constexpr const char* slow_channels =
    "ideal-switch ranks=4 algorithm=ring library.channels=8 library.simple.channel_rate=250MB/s ";

/// How many channels one peer of a job of whole H100 servers gets across the network.
double channels_to_a_network_peer(std::uint32_t ranks, std::uint64_t message) {
  const Rig rig(fmt::format("h100 ranks={} library.p2p.network_channel_rate=1GB/s", ranks));
  const GroupLayout& layout = rig.call.groups.by_domain().by_layout.front().layout;
  const Request request{Collective::send_recv, layout, rig.system.library, {message}, 3};
  return peer_rates(request, {message})[index_of(Tier::scale_out)].bytes_per_second / 1e9;
}

TEST_CASE("a ring goes no faster than its channels copy, in both engines", "[library]") {
  // 6 rounds, each of two 0.5 us links and a quarter of 8 MB on 8 channels of 250 MB/s.
  const double expected_s = 6 * (1e-6 + 2e6 / 2e9);
  CHECK_THAT(time_of(fmt::format("{}size=8MB", slow_channels)), near(expected_s));
  CHECK_THAT(time_of(fmt::format("{}size=8MB engine=packet", slow_channels)), near(expected_s, 0.01));
}

TEST_CASE("a small call drops channels until each has 32 KiB", "[library]") {
  CHECK_THAT(time_of(fmt::format("{}size=64KiB", slow_channels)), near(6 * (1e-6 + 16384 / (2 * 250e6))));
}

TEST_CASE("a step across the network pays its latency once with LL, and twice with Simple", "[library]") {
  for (const auto& [protocol, trips] : {std::pair{"ll", 1}, std::pair{"simple", 2}}) {
    for (const char* engine : {"flow", "packet"}) {
      const std::string line = fmt::format(
          "ideal-clos ranks=4 algorithm=ring size=4KiB library.{}.launch_latency=0 engine={}", protocol, engine);
      CAPTURE(line);
      CHECK_THAT(time_of(line + " library.network_latency=10us") - time_of(line), near(6 * trips * 10e-6, 1e-6));
    }
  }
}

TEST_CASE("one network peer gets fewer channels as the job grows", "[library]") {
  // Four channels of 14 GB/s fill a NIC of 50 GB/s, and the 16 of the call serve eight peers each.
  CHECK(channels_to_a_network_peer(32, 1 << 30) == 4);
  CHECK(channels_to_a_network_peer(64, 1 << 30) == 2);
  CHECK(channels_to_a_network_peer(128, 1 << 30) == 1);
  CHECK(channels_to_a_network_peer(1024, 1 << 30) == 1);
  CHECK(channels_to_a_network_peer(32, 128 << 10) == 2);  // a channel for each 64 KiB
}

TEST_CASE("sends use LL only inside a domain, and PAT uses only Simple", "[library]") {
  const auto protocols_of = [](const std::string& line, const char* algorithm) {
    const Rig rig(line);
    CollectiveCall call = rig.call;
    call.overrides = {.algorithm = algorithm};
    std::string names;
    for (const Choice& choice : candidates_for(call, rig.system.library))
      names += fmt::format("{} ", protocol_kinds.at(choice.protocol.value()).name);
    return names;
  };
  CHECK(protocols_of("h100 ranks=8 collective=all-to-all size=1KiB", "direct") == "p2p ll ");
  CHECK(protocols_of("h100 ranks=16 collective=all-to-all size=1KiB", "direct") == "p2p ");
  CHECK(protocols_of("h100 ranks=16 ranks_per_domain=1 collective=all-gather size=1KiB", "pat") == "simple ");
}

}  // namespace
}  // namespace podsim::test
