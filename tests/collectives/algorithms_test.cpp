// Textbook links carry 50 GB/s with 0.5 us of latency, so a megabyte takes 20 us.
#include <bit>

#include "collectives/lower_bound.h"
#include "collectives/verifier.h"
#include "tests/support/catch.h"
#include "tests/support/fabrics.h"

namespace podsim::test {
namespace {

/// Domains whose chips each have a NIC, all on one leaf switch, so that every path takes 1 us.
std::string on_one_leaf(const std::string& domains) {
  return domains +
         " scale_out.kind=clos scale_out.wiring=top-of-rack scale_out.ports=0 scale_out.chips_per_leaf=256 "
         "scale_out.bandwidth=50GB/s scale_out.latency=0.5us scale_out.balancing=spray";
}

/// Checks the flow engine's time exactly, and the packet engine's within a tolerance.
void check_microseconds(const std::string& line, double expected, double packet_tolerance) {
  CAPTURE(line);
  CHECK_THAT(time_of(line) * 1e6, near(expected));
  CHECK_THAT(time_of(line + " engine=packet") * 1e6, near(expected, packet_tolerance));
}

/// Checks an algorithm with the verifier, and both engines' times against the lower bound.
void check_schedule(const std::string& line, std::string_view name, Collective collective) {
  CAPTURE(line, name, name_of(collective));
  const Rig rig(line);
  const Algorithm& algorithm = algorithm_named(name, collective);
  REQUIRE(why_unsupported(algorithm, rig.groups(algorithm)).empty());
  const Grouping& grouping = rig.groups(algorithm).grouping;
  for (const std::uint64_t bytes : {1, 1'000'003, 1 << 30}) {
    CHECK(find_flaw(rig.program(algorithm, bytes), collective, grouping, {bytes}).value_or("").empty());
  }
  const std::string run = fmt::format("{} algorithm={} collective={} size=300kB", line, name, name_of(collective));
  const double bound_s = LowerBound(rig.fabric).seconds(collective, grouping, {300'000});
  CHECK(time_of(run) >= bound_s);
  CHECK(time_of(run + " engine=packet") >= bound_s);
}

std::string algorithm_chosen(const std::string& line) { return to_text(rows_of(line).at("algorithm", 0)); }

}  // namespace

TEST_CASE("PAT moves a ring's bytes in a logarithm of steps", "[collectives]") {
  for (const std::string collective : {" collective=all-gather", " collective=reduce-scatter"}) {
    const std::string pat = "ideal-clos algorithm=pat" + collective;
    check_microseconds(pat + " ranks=7 size=7MB", 6 * 20 + 3, 0.005);
    check_microseconds(pat + " ranks=32 size=32MB", 31 * 20 + 5, 0.005);
    // Some rank crosses the spines in each of the 14 steps, which takes 2 us.
    CHECK_THAT(time_of(pat + " ranks=10000 size=10GB") * 1e6, near(9999 * 20 + 14 * 2));
  }
}

TEST_CASE("PAT sends to distances that are powers of two, and least to the farthest", "[collectives]") {
  for (const std::uint32_t ranks : {2, 3, 8, 13, 100}) {
    const std::string line = fmt::format("ideal-clos ranks={}", ranks);
    check_schedule(line, "pat", Collective::all_gather);
    check_schedule(line, "pat", Collective::reduce_scatter);
    const Program program = Rig(line).program(algorithm_named("pat", Collective::reduce_scatter), ranks);
    REQUIRE(program.stages.size() == static_cast<std::size_t>(std::bit_width(ranks - 1)));
    for (std::size_t step = 0; step < program.stages.size(); ++step) {
      const std::vector<Chip> ring = program.stages[step].members(0);
      for (std::size_t at = 0; at < ring.size(); ++at) {
        CHECK(ring[(at + 1) % ring.size()] == (ring[at] + (1U << step)) % ranks);
      }
      if (step > 0) CHECK(program.stages[step].message.count <= program.stages[step - 1].message.count);
    }
    CHECK(program.stages.back().message.count == 1);
  }
}

TEST_CASE("PAT needs one rank in each of several domains", "[collectives]") {
  const std::string servers = on_one_leaf("ideal-switch scale_up.chips=4 ranks=20");
  check_schedule(servers + " group_stride=4", "pat", Collective::all_gather);
  for (const std::string& line : {servers, std::string("ideal-switch ranks=4")}) {
    CHECK_THAT(refusal([&] { time_of(line + " collective=all-gather algorithm=pat"); }), says("one rank in each"));
  }
}

TEST_CASE("switches multicast an all-gather and add a reduce-scatter", "[collectives]") {
  const std::string line =
      "ideal-switch ranks=8 size=80MB algorithm=in-switch scale_up.switches_reduce=true library.chunk_bytes=100kB";
  // A chip's link carries all 80 MB one way. The first chunk also crosses a second link, which takes 2 us.
  check_microseconds(line + " collective=all-gather", 80 * 20 + 2 + 1, 0.01);
  check_microseconds(line + " collective=reduce-scatter", 80 * 20 + 2 + 1, 0.01);
  // Only sums are held to the switches' own rate, at which 80 MB take 4 ms.
  const std::string slow_sums = line + " library.in_switch_rate=20GB/s";
  check_microseconds(slow_sums + " collective=all-gather", 80 * 20 + 2 + 1, 0.01);
  check_microseconds(slow_sums + " collective=reduce-scatter", 4000 + 2 + 1, 0.02);

  const std::string servers = on_one_leaf("ideal-switch scale_up.chips=6 scale_up.switches_reduce=true ranks=12");
  check_schedule(servers + " group_size=3 group_stride=2", "in-switch", Collective::all_gather);
  check_schedule(servers + " group_size=6", "in-switch", Collective::reduce_scatter);
  CHECK_THAT(refusal([&] { time_of(servers + " collective=all-gather algorithm=in-switch"); }), says("in one domain"));
}

TEST_CASE("PAT and the in-switch phases are offered only as COLLECTIVE:NAME", "[collectives]") {
  // Each would be the fastest: a ring pays 15 latencies.
  const std::string network = "ideal-clos ranks=16 size=16 collective=all-gather";
  CHECK(algorithm_chosen(network + " library.algorithms=ring,all-gather:pat") == "pat");
  CHECK(algorithm_chosen(network + " library.algorithms=ring,reduce-scatter:pat") == "ring");
  const std::string server = "ideal-switch ranks=16 size=16 scale_up.switches_reduce=true collective=all-gather";
  CHECK(algorithm_chosen(server + " library.algorithms=ring,all-gather:in-switch") == "in-switch");
  CHECK(algorithm_chosen(server + " library.algorithms=ring,in-switch") == "ring");
  // Only a multicast escapes the limit on a chip's sends, but a system without a list does not offer it.
  const std::string limited = server + " size=16MB library.simple.rate=0.1";
  CHECK(time_of(limited + " algorithm=in-switch") < time_of(limited) / 2);
}

TEST_CASE("PXN relays among the ranks that share a host", "[collectives]") {
  const std::string racks = on_one_leaf("ideal-switch scale_up.chips=12 ranks=48");
  const Algorithm& pxn = algorithm_named("pxn", Collective::all_to_all);
  const std::initializer_list<std::pair<const char*, std::uint32_t>> rails_by_keys{
      {"library.pxn_chips=4", 4},
      {"library.pxn_chips=1", 1},
      {"library.pxn_chips=16", 12},
      {"library.pxn_chips=4 group_stride=2", 2},
      {"library.pxn_chips=4 group_stride=3", 1},
      {"library.pxn_chips=4 group_stride=4", 1},
      {"library.pxn_chips=12 group_stride=3", 4},
      {"library.pxn_chips=4 ranks_per_domain=3", 3},
      {"library.pxn_chips=4 ranks_per_domain=6", 2},  // hosts of 4 and 2 ranks relay in pairs
  };
  for (const auto& entry : rails_by_keys) {
    CAPTURE(entry.first);
    check_schedule(racks + " " + entry.first, "pxn", Collective::all_to_all);
    const Rig rig(racks + " " + entry.first);
    const Program program = rig.program(pxn, 1000);
    const GroupLayout& layout = rig.groups(pxn).by_layout.front().layout;
    CHECK(program.stages.size() == (entry.second == 1 ? 1U : 2U));
    CHECK(program.stages.back().team_size == layout.chips / entry.second);
    CHECK(program.scale_out_peers == layout.chips - layout.domain_chips);
  }
  CHECK(Rig(racks).program(pxn, 1000).scale_out_peers == 3);
}

TEST_CASE("a relay never leaves its host, wherever the ranks are placed", "[collectives]") {
  const Rig rig(on_one_leaf("ideal-switch scale_up.chips=12 ranks=24"));
  const auto per_host = [&](const std::vector<Chip>& chips, std::uint32_t size) {
    const Grouping grouping = Grouping{static_cast<std::uint32_t>(chips.size()), size}.placed(chips, 12);
    return lay_out_groups(rig.fabric.blueprint(), grouping).front().layout.members_per_host(4);
  };
  CHECK(per_host({4, 5, 6, 7, 20, 21, 22, 23}, 8) == 4);
  CHECK(per_host({4, 5, 6, 7, 14, 15, 16, 17}, 8) == 2);
  CHECK(per_host({4, 5, 6, 7, 12, 13, 14, 20}, 8) == 1);
  // The second group straddles hosts, and both groups run the same stages.
  CHECK(per_host({0, 1, 12, 13, 3, 4, 15, 16}, 4) == 1);
}

TEST_CASE("PXN in a host takes one step across the host and one through the NICs", "[collectives]") {
  const std::string line =
      on_one_leaf("ideal-switch scale_up.chips=8 ranks=24") + " collective=all-to-all algorithm=pxn size=6MB";
  // A piece takes 5 us. A chip hands 6 pieces to each of the 3 others of its host, or 3 to each of the 7 others of its
  // domain. Its NIC then sends 16.
  check_microseconds(line + " library.pxn_chips=4", (18 * 5 + 1) + (16 * 5 + 1), 0.02);
  check_microseconds(line, (21 * 5 + 1) + (16 * 5 + 1), 0.02);
  check_microseconds(line + " library.pxn_chips=1", 16 * 5 + 1, 0.02);
}

TEST_CASE("hierarchical can cross domains by halving and doubling", "[collectives]") {
  const std::string halves = " algorithm=hierarchical library.between_domains=halving-doubling";
  const std::string servers = on_one_leaf("ideal-switch scale_up.chips=4");
  // Inside a domain, 6 rounds of a quarter of the buffer. Between N domains, 2 (N - 1) MB in 2 ceil(log2 N) steps.
  check_microseconds(servers + " ranks=32 size=32MB" + halves, 6 * (8 * 20 + 1) + 14 * 20 + 6, 0.005);
  check_microseconds(servers + " ranks=24 size=24MB" + halves, 6 * (6 * 20 + 1) + 10 * 20 + 6, 0.005);
  check_microseconds(servers + " ranks=32 size=32MB algorithm=hierarchical", 6 * (8 * 20 + 1) + 14 * 21, 0.005);
  // Between 8 tori of 4x4, where the bytes take no time to speak of, 6 steps replace a ring's 14.
  const std::string tori = on_one_leaf("ideal-torus shape=4x4") + " ranks=128 size=512";
  CHECK_THAT((time_of(tori + " algorithm=hierarchical") - time_of(tori + halves)) * 1e6, near(14 - 6, 1e-3));
}

TEST_CASE("halving and doubling between domains is right for any number and kind of domain", "[collectives]") {
  const std::string halves = " library.between_domains=halving-doubling";
  for (const char* domains :
       {"ideal-switch scale_up.chips=4", "ideal-full-mesh scale_up.chips=4", "ideal-torus shape=2x2"}) {
    for (const int count : {1, 2, 3, 6, 8}) {
      for (const Collective collective : {Collective::all_reduce, Collective::all_gather, Collective::reduce_scatter}) {
        check_schedule(fmt::format("{} ranks={}{}", on_one_leaf(domains), 4 * count, halves), "hierarchical",
                       collective);
      }
    }
  }
  // A smaller last domain, strided groups, and leaves in place of domains.
  for (const std::string& line :
       {on_one_leaf("ideal-switch scale_up.chips=8 ranks=21"), on_one_leaf("ideal-switch scale_up.chips=81 ranks=161"),
        on_one_leaf("ideal-torus shape=4x4 ranks=80 group_stride=2"), std::string("ideal-clos ranks=100")}) {
    check_schedule(line + halves, "hierarchical", Collective::all_reduce);
  }
}

}  // namespace podsim::test
