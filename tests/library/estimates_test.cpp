// The expected choices and estimates follow from the rules of NCCL 2.30's src/graph/tuning.cc.
#include "library/estimates.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "library/collective_library.h"
#include "library/shortlist.h"
#include "settings/estimate_tables.h"
#include "tests/support/catch.h"
#include "tests/support/fabrics.h"

namespace podsim::test {
namespace {

constexpr std::uint64_t kib = 1024;
constexpr std::uint64_t mib = kib * kib;
constexpr std::uint64_t gib = kib * mib;

/// A preset with NCCL's algorithms, a NIC of 400 Gb/s for each GPU, and the named table.
std::string with_rules(const std::string& preset, const std::string& rules) {
  return preset + " library.algorithms=ring,tree,in-switch,pxn,all-to-all:direct,send-recv:direct" +
         " scale_out.bandwidth=400Gb/s library.estimates.nic_latency=0us library.estimates.rules=" + rules + " ";
}

std::string hopper(const std::string& keys = "ranks=8") { return with_rules("h100", "hopper") + keys; }

Estimates estimates_of(const std::string& line) {
  return *read_system(Point(study_of(line).front())).library.estimates;
}

double estimate_us(const Estimates& estimates, const EstimatedCall& call, std::string_view algorithm,
                   ProtocolId protocol) {
  return estimate_s(estimates, call, algorithm, protocol).value() * 1e6;
}

struct LeastEstimate {
  std::string name;
  double microseconds = INFINITY;
};

LeastEstimate least_estimate(const Estimates& estimates, const EstimatedCall& call) {
  LeastEstimate least;
  for (const std::string_view algorithm : {"ring", "tree", "in-switch", "pat"}) {
    for (std::size_t protocol = 0; protocol < 3; ++protocol) {
      const double microseconds = estimate_s(estimates, call, algorithm, protocol).value_or(INFINITY) * 1e6;
      if (microseconds < least.microseconds)
        least = {fmt::format("{}/{}", algorithm, protocol_kinds.at(protocol).name), microseconds};
    }
  }
  return least;
}

std::string text_of(const Choice& choice) {
  return fmt::format("{}/{}", choice.algorithm->name, protocol_kinds.at(choice.protocol.value()).name);
}

std::string shortlist_of(const std::string& line) {
  const Rig rig(line);
  std::string names;
  for (const Choice& choice : shortlist_for(rig.call, rig.system.library))
    names += (names.empty() ? "" : " ") + text_of(choice);
  return names;
}

TEST_CASE("the estimate is the one that NCCL logs on three H100 servers", "[library]") {
  // NVIDIA/nccl issue 1453.
  const LeastEstimate least = least_estimate(estimates_of(hopper()), {Collective::all_reduce, {128}, 24, 3});
  CHECK(least.name == "tree/ll");
  CHECK_THAT(least.microseconds, near(25.214764, 2e-8));
}

TEST_CASE("an all-reduce on H100 servers changes algorithm at NCCL's sizes", "[library]") {
  struct Case {
    std::uint32_t servers;
    std::string changes;
    std::vector<double> microseconds;  // at 1 KiB, 1 MiB and 1 GiB
  };
  const std::vector<Case> cases{
      {2, "1 KiB tree/ll, 256 KiB tree/ll128, 2 MiB in-switch/nvls, ", {25, 63, 4428}},
      {4, "1 KiB tree/ll, 256 KiB tree/ll128, 8 MiB in-switch/nvls, 1 GiB ring/simple, ", {35, 83, 5814}},
      {16, "1 KiB tree/ll, 256 KiB tree/ll128, 16 MiB in-switch/nvls, 8 GiB ring/simple, ", {55, 117, 6046}},
      {128, "1 KiB tree/ll, 256 KiB tree/ll128, 32 MiB in-switch/nvls, ", {85, 168, 6212}},
      {1000, "1 KiB tree/ll, 512 KiB tree/ll128, 64 MiB in-switch/nvls, ", {105, 202, 6300}}};
  for (const Case& expected : cases) {
    const std::uint32_t ranks = 8 * expected.servers;
    const Rig rig(hopper(fmt::format("ranks={}", ranks)));
    CollectiveCall call = rig.call;
    std::string changes;
    std::string last;
    for (call.size = {kib}; call.size.count <= 16 * gib; call.size.count *= 2) {
      const std::vector<Choice> shortlist = shortlist_for(call, rig.system.library);
      REQUIRE(shortlist.size() == 1);
      if (text_of(shortlist[0]) != last)
        changes += fmt::format("{} {}, ", format_bytes(call.size), text_of(shortlist[0]));
      last = text_of(shortlist[0]);
    }
    CHECK(changes == expected.changes);
    std::vector<double> microseconds;
    for (const std::uint64_t bytes : {kib, mib, gib}) {
      const EstimatedCall estimated{Collective::all_reduce, {bytes}, ranks, expected.servers};
      microseconds.push_back(std::round(least_estimate(*rig.system.library.estimates, estimated).microseconds));
    }
    CHECK(microseconds == expected.microseconds);
  }
}

TEST_CASE("PAT runs below NCCL's sizes, and only with one rank in each server", "[library]") {
  const Estimates estimates = estimates_of(hopper());
  const std::vector<std::pair<std::uint32_t, std::uint64_t>> ends{{64, 64 * mib}, {128, 128 * mib}, {1000, 2 * gib}};
  for (const auto& end : ends) {
    for (const Collective collective : {Collective::all_gather, Collective::reduce_scatter}) {
      for (std::uint64_t bytes = kib; bytes <= 16 * gib; bytes *= 2) {
        INFO(end.first << " servers, " << bytes << " bytes");
        CHECK(least_estimate(estimates, {collective, {bytes}, end.first, end.first})
                  .name.starts_with(bytes < end.second ? "pat/" : "ring/"));
        CHECK(least_estimate(estimates, {collective, {bytes}, 8 * end.first, end.first}).name.starts_with("ring/"));
      }
    }
  }
}

TEST_CASE("a small all-reduce on a whole NVL72 is expected to take 25 us in the switches", "[library]") {
  const std::string rack = with_rules("gb200-nvl72", "blackwell") + "ranks=72 size=1KiB";
  CHECK(shortlist_of(rack) == "in-switch/nvls");
  const Estimates estimates = estimates_of(rack);
  CHECK_THAT(least_estimate(estimates, {Collective::all_reduce, {kib}, 72, 1}).microseconds, near(25, 1e-3));
  // The switches gather for up to 32 ranks, at 640 GB/s x 0.74 x (31/32)^2, and only inside one domain.
  CHECK_THAT(estimate_us(estimates, {Collective::all_gather, {1'000'000}, 32, 1}, "in-switch", 4),
             near(25 + 1000 / (640 * 0.74 * 31 / 32 * 31 / 32)));
  CHECK_FALSE(estimate_s(estimates, {Collective::all_gather, {kib}, 33, 1}, "in-switch", 4));
  CHECK_FALSE(estimate_s(estimates, {Collective::all_gather, {kib}, 16, 2}, "in-switch", 4));
}

TEST_CASE("Blackwell on x86 applies Simple's tree factors to the switches' tree", "[library]") {
  // 8 chips at 80 GB/s on 4 servers would exceed the NICs' 8 x 48. The factor at 1 MiB is 0.5.
  const EstimatedCall call{Collective::all_reduce, {mib}, 32, 4};
  const double transfer_us = 1048.576 * 62 / 32 / 384;
  const std::string line = with_rules("b200", "blackwell") + "library.estimates.in_switch_uses_tree_factors=";
  CHECK_THAT(estimate_us(estimates_of(line + "true"), call, "in-switch", 4), near(25 + 2 * 41.8 + transfer_us / 0.5));
  CHECK_THAT(estimate_us(estimates_of(line + "false"), call, "in-switch", 4), near(25 + 2 * 41.8 + transfer_us));
}

TEST_CASE("a system's keys replace those of its table", "[library]") {
  const Estimates estimates = estimates_of(
      hopper("library.estimates.nic_latency=10us library.estimates.paths=4 library.estimates.path_rate=25GB/s "
             "library.estimates.ring_base_latency=1us,2us,3us"));
  // A broadcast pays the base and one hop. In a domain Simple has 4 x 25 GB/s, and LL half of that.
  CHECK_THAT(estimate_us(estimates, {Collective::broadcast, {1'000'000}, 8, 1}, "ring", 2), near(3 + 3.4 + 10));
  CHECK_THAT(estimate_us(estimates, {Collective::broadcast, {1'000'000}, 8, 1}, "ring", 0), near(1 + 0.6 + 20));
  // LL pays the NIC's latency once, and Simple twice.
  CHECK_THAT(estimate_us(estimates, {Collective::broadcast, {0}, 16, 2}, "ring", 0), near(1 + 2.7 + 10));
  CHECK_THAT(estimate_us(estimates, {Collective::broadcast, {0}, 16, 2}, "ring", 2), near(3 + 14 + 20));
}

TEST_CASE("every table of estimates is complete", "[library]") {
  for (const Preset& table : estimate_tables()) {
    const Estimates estimates = estimates_of(with_rules("h100", std::string(table.name)) + "ranks=8");
    for (const std::vector<double>& factors : estimates.tree_factors) CHECK(factors.size() == 23);
    for (const auto& rates : {estimates.ll_rate, estimates.tree_path_rate, estimates.tree_ll128_path_rate})
      CHECK(std::ranges::min(rates).bytes_per_second > 0);
    CHECK(estimates.ring_ll128_path_rate.bytes_per_second > 0);
    CHECK(std::isfinite(least_estimate(estimates, {Collective::all_reduce, {gib}, 8, 1}).microseconds));
  }
}

TEST_CASE("estimates need their rules, and lists of the right length", "[library]") {
  CHECK_FALSE(Rig("ideal-switch ranks=4 library.estimates.nic_latency=5us").system.library.estimates);
  CHECK_THAT(refusal([] { return Rig("ideal-switch ranks=4 library.estimates.paths=4"); }),
             says("library.estimates.paths: [library.estimates] also needs rules"));
  CHECK_THAT(refusal([] { return Rig(hopper("ranks=8 library.estimates.tree_hop_latency=1us,2us")); }),
             says("tree_hop_latency: takes 3 values, not 2"));
}

TEST_CASE("the estimates choose within an override, and leave what they do not cover to simulation", "[library]") {
  CHECK(shortlist_of(hopper("ranks=16 size=1KiB algorithm=ring")) == "ring/ll");
  CHECK(shortlist_of(hopper("ranks=16 size=1GiB algorithm=ring")) == "ring/simple");
  CHECK(shortlist_of(hopper("ranks=16 size=1KiB protocol=ll128")) == "tree/ll128");
  CHECK(shortlist_of(hopper("ranks=16 algorithm=hierarchical")) ==
        "hierarchical/ll hierarchical/ll128 hierarchical/simple");
  const std::string small_exchange = " collective=all-to-all size=1KiB";
  CHECK_THAT(shortlist_of(hopper("ranks=16" + small_exchange)), says("pxn/p2p") && !says("direct"));
  CHECK_THAT(shortlist_of(hopper("ranks=16 algorithm=best" + small_exchange)), says("pxn/p2p") && says("direct/p2p"));
  CHECK_THAT(shortlist_of(hopper("ranks=8" + small_exchange)), says("direct/p2p"));
}

TEST_CASE("an estimate counts the domains of the widest group, however irregular", "[library]") {
  const Rig rig(hopper("ranks=32"));
  const std::vector<Chip> chips{0, 1, 2, 3, 4, 8, 16, 9};
  CHECK(call_on(rig.fabric.blueprint(), Collective::all_reduce, {kib}, chips, 4).groups.most_domains() == 3);
  CHECK(rig.call.groups.most_domains() == 4);
}

TEST_CASE("best is never slower than auto, and every way of asking gives auto's choice", "[library]") {
  int faster = 0;
  for (const std::string ranks : {"ranks=8", "ranks=32"}) {
    for (const std::string collective : {"all-reduce", "all-gather", "all-to-all", "broadcast", "send-recv"}) {
      const Rig rig(hopper(fmt::format("{} collective={}", ranks, collective)));
      const RunContext context{1};
      CollectiveLibrary library(rig.fabric, rig.system.library, 0, context);
      for (std::uint64_t bytes = kib; bytes <= gib; bytes *= 16) {
        CollectiveCall call = rig.call;
        call.size = {bytes};
        const ChosenRun run = library.run_alone(call, context);
        const double auto_s = run.simulation.outcome.time_s;
        CHECK(library.choose(call) == run.choice);
        CHECK(library.choose_uncached(call) == run.choice);
        CHECK(library.seconds_alone(call) == auto_s);
        call.overrides.fastest = true;
        CHECK(library.seconds_alone(call) <= auto_s * (1 + 2e-9));
        faster += library.seconds_alone(call) < auto_s ? 1 : 0;
      }
    }
  }
  CHECK(faster > 0);
}

}  // namespace
}  // namespace podsim::test
