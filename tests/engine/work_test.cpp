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

namespace {

/// Returns the solver's work as the flows end one by one, in random order.
double work_to_drain(std::vector<std::vector<Use>> paths, std::size_t links) {
  Random random(41);
  for (std::size_t left = paths.size(); left > 1; --left) std::swap(paths[random.below(left)], paths[left - 1]);
  const auto solver = make_incremental_solver(links);
  for (std::uint32_t flow = 0; flow < paths.size(); ++flow) solver->add(flow, {paths[flow], 1});
  CHECK(solver->solve().size() == paths.size());
  for (std::uint32_t flow = 0; flow < paths.size(); ++flow) {
    solver->remove(flow);
    solver->solve();
  }
  return static_cast<double>(solver->work());
}

}  // namespace

TEST_CASE("when one of many random flows ends, few links are solved again", "[engine]") {
  constexpr std::uint32_t hosts = 1024;
  constexpr std::uint32_t flows = 4096;
  Random random(41);
  std::vector<std::vector<Use>> paths(flows);
  for (auto& path : paths) path = {{random.below(hosts), 1}, {hosts + random.below(hosts), 1}};
  CHECK(work_to_drain(paths, 2 * hosts) < flows * flows / 25.0);  // solving all each time visits flows x flows uses
}

TEST_CASE("an incast's work is linear in its flows", "[engine]") {
  const auto incast = [](std::uint32_t flows) {
    std::vector<std::vector<Use>> paths(flows);  // from a host of its own, through its leaf's uplink
    for (std::uint32_t flow = 0; flow < flows; ++flow)
      paths[flow] = {{0, 1}, {1 + flow, 1}, {1 + flows + flow / 32, 0.25}};
    return work_to_drain(paths, 2 * std::size_t{flows});
  };
  CHECK(incast(10'000) < 11 * incast(1'000));
}

TEST_CASE("among all pairs, a flow's end costs less than one pass over their uses", "[engine]") {
  constexpr std::uint32_t hosts = 48;
  std::vector<std::vector<Use>> paths;
  paths.reserve(std::size_t{hosts} * hosts);
  for (std::uint32_t pair = 0; pair < hosts * hosts; ++pair)
    paths.push_back({{pair / hosts, 1}, {hosts + pair % hosts, 1}});
  CHECK(work_to_drain(paths, 2 * hosts) < static_cast<double>(paths.size() * paths.size()));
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
