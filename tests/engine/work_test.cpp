// Guards against slowing down, by counting work rather than timing it.
#include "engine/flow/pruning_bound.h"
#include "engine/flow/rate_solver.h"
#include "tests/support/catch.h"
#include "tests/support/fabrics.h"

namespace podsim::test {

TEST_CASE("the flow engine's events follow the stages, not the ranks or the bytes", "[engine]") {
  // Each stage starts, stops and lands.
  for (const std::string size : {" ranks=8 size=1MB", " ranks=4096 size=1TB"}) {
    CHECK(simulate_line("ideal-switch algorithm=ring" + size).outcome.events == 3);
    CHECK(simulate_line("ideal-clos collective=all-to-all" + size).outcome.events == 3);
  }
  CHECK(simulate_line("ideal-switch" + traffic("0,1,1MB;2,1,2MB;0,2,3MB")).outcome.events == 9);
}

TEST_CASE("a packet hop costs at most three events under credits, and about two under PFC", "[engine]") {
  // An arrival, a wake and a credit; or the first two, also for an acknowledgement of every 16 packets.
  const Outcome torus =
      simulate_line("tpu-v4 shape=4x4x8 collective=all-to-all size=4MiB no_fold=true engine=packet").outcome;
  CHECK(static_cast<double>(torus.events) <= 3.001 * torus.packet_hops);
  const Outcome roce =
      simulate_line("roce ranks=128 collective=send-recv placement=random size=4MiB engine=packet").outcome;
  CHECK(static_cast<double>(roce.events) <= 2 * 17.0 / 16 * roce.packet_hops);
}

TEST_CASE("a folded pod makes one chip's hops", "[engine]") {
  // One packet for each peer, over a mean of 16/4 + 24/4 + 24/4 hops.
  const Outcome outcome =
      simulate_line("tpu-v7 shape=16x24x24 collective=all-to-all size=9216000 engine=packet").outcome;
  CHECK(outcome.packet_hops == 9216 * 16);
}

TEST_CASE("when a flow ends, few others are solved again", "[engine]") {
  constexpr std::uint32_t hosts = 1024;
  constexpr std::uint32_t flows = 4096;
  Random random(41);
  std::vector<std::vector<Use>> paths(flows);
  const auto solver = make_incremental_solver(2 * hosts);
  for (std::uint32_t flow = 0; flow < flows; ++flow) {
    paths[flow] = {{random.below(hosts), 1}, {hosts + random.below(hosts), 1}};
    solver->add(flow, {paths[flow], 1});
  }
  CHECK(solver->solve().size() == flows);
  std::size_t solved = 0;
  for (std::uint32_t flow = 0; flow < flows; ++flow) {
    solver->remove(flow);
    solved += solver->solve().size();
  }
  CHECK(solved < flows * (flows / 2) / 100);  // a hundredth of solving all each time
}

TEST_CASE("on a pod, the slow algorithms are ruled out without being run", "[engine]") {
  const Rig rig("trn2-ultraserver ranks=8192");
  const double best_s = rig.simulate().outcome.time_s;
  for (const char* name : {"ring", "direct", "halving-doubling"}) {
    CAPTURE(name);
    CHECK(pruning_bound_s(rig.fabric, rig.program(algorithm_named(name, Collective::all_reduce), 1 << 30)) > best_s);
  }
}

}  // namespace podsim::test
