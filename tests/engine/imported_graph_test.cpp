#include "topology/imported/imported_graph.h"

#include <algorithm>
#include <numeric>

#include <fmt/ranges.h>

#include "collectives/lower_bound.h"
#include "engine/flow/flow_engine.h"
#include "engine/flow/pruning_bound.h"
#include "engine/packet/packet_engine.h"
#include "tests/support/catch.h"
#include "tests/support/fabrics.h"

namespace podsim::test {
namespace {

std::string line_of(std::string graph) {
  std::ranges::replace(graph, ' ', '\t');
  return "ideal-switch graph=\n" + graph;
}

/// The settings for a random graph: a tree of the forwarding nodes, the other nodes attached to it, and then more links
/// anywhere.
std::string random_line(std::uint64_t seed) {
  Random random(seed);
  const std::uint32_t chips = 2 + random.below(9);
  const std::uint32_t nodes = chips + 1 + random.below(6);
  const bool is_one_domain = random.below(4) == 0;
  std::vector<std::string> vertices;
  std::vector<std::string> links;
  const auto join = [&](Node one, Node other) {
    links.push_back(fmt::format(R"({{"source":{},"target":{},"bandwidth_GBps":{},"latency_s":{},"network":"{}"}})", one,
                                other, random.pick({12.5, 25.0, 50.0}), random.pick({0.2e-6, 0.5e-6, 1e-6}),
                                is_one_domain ? "scale_up" : "scale_out"));
  };
  std::vector<Node> forwarding;
  for (Node node = nodes; node-- > 0;) {
    const bool forwards = node >= chips || random.below(3) == 0;
    vertices.push_back(
        fmt::format(R"({{"id":{},"role":"{}","forwards":{}}})", node, node < chips ? "chip" : "switch", forwards));
    if (!forwarding.empty()) join(node, forwarding[random.below(forwarding.size())]);
    if (forwards) forwarding.push_back(node);
  }
  for (std::uint32_t more = random.below(2 * nodes); more > 0; --more) {
    const Node one = random.below(nodes);
    join(one, (one + 1 + random.below(nodes - 1)) % nodes);
  }
  return line_of(fmt::format(R"({{"nodes":[{}],"links":[{}]}})", fmt::join(vertices, ","), fmt::join(links, ","))) +
         fmt::format(" ranks={} scale_out.balancing={} scale_out.queue_pairs={}", std::max(2U, chips - random.below(3)),
                     random.pick({"ecmp", "spray"}), random.pick({1, 3}));
}

constexpr std::uint64_t graphs = 40;

/// The hops between all pairs of nodes by the Floyd-Warshall algorithm, through forwarding nodes only.
std::vector<std::vector<std::uint32_t>> fewest_hops(const Fabric& fabric) {
  std::vector hops(fabric.nodes(), std::vector<std::uint32_t>(fabric.nodes(), 1000));
  for (LinkId link = 0; link < fabric.links().size(); ++link) hops[fabric.source(link)][fabric.link(link).target] = 1;
  for (Node via = 0; via < fabric.nodes(); ++via) {
    if (!fabric.blueprint().hardware.graph->forwards[via]) continue;
    for (auto& from : hops) {
      for (Node to = 0; to < fabric.nodes(); ++to) from[to] = std::min(from[to], from[via] + hops[via][to]);
    }
  }
  return hops;
}

std::uint32_t hops_taken(const Fabric& fabric, const RouteRequest& request) {
  const Network& network = fabric.network(fabric.tier_between(request.from, request.to));
  std::uint32_t hops = 0;
  Node node = request.from;
  for (Route route = network.route(fabric, request); route != 0; ++hops) {
    CHECK((hops == 0 || fabric.blueprint().hardware.graph->forwards[node]));
    const LinkId link = network.forward(fabric, node, route);
    CHECK(fabric.source(link) == node);
    node = fabric.link(link).target;
  }
  CHECK(node == request.to);
  return hops;
}

std::vector<double> by_link(const Fabric& fabric, Load& load) {
  std::vector<double> loads(fabric.links().size());
  for (const LinkLoad& on : load.take()) loads[on.link] = on.connections;
  return loads;
}

}  // namespace

TEST_CASE("routes on random graphs are shortest, and an exchange equals its pairs", "[engine]") {
  for (std::uint64_t seed = 0; seed < graphs; ++seed) {
    CAPTURE(seed);
    const Fabric fabric = Rig(random_line(seed)).fabric;
    const auto fewest = fewest_hops(fabric);
    Load load(fabric.links().size(), seed, 1);
    Time longest;
    for (Chip from = 0; from < fabric.chips(); ++from) {
      for (Chip to = 0; to < fabric.chips(); ++to) {
        if (from == to) continue;
        const Path path = fabric.network(fabric.tier_between(from, to)).add_pair(fabric, from, to, load);
        longest = std::max(longest, path.latency);
        CHECK(path.hops == fewest[from][to]);
        for (const std::uint64_t packet : {0, 1, 5})
          CHECK(hops_taken(fabric, {from, to, packet, packet, seed}) == fewest[from][to]);
      }
    }
    const std::vector<double> of_pairs = by_link(fabric, load);
    std::vector<Chip> everyone(fabric.chips());
    std::iota(everyone.begin(), everyone.end(), 0);
    const auto paths = fabric.add_exchange(everyone, load);
    CHECK(std::max(paths[0].latency, paths[1].latency) == longest);
    const std::vector<double> at_once = by_link(fabric, load);
    for (LinkId link = 0; link < at_once.size(); ++link) CHECK_THAT(at_once[link], near(of_pairs[link]));
  }
}

TEST_CASE("both engines deliver an all-to-all's bytes on random graphs", "[engine]") {
  constexpr double piece = 65'536;
  for (std::uint64_t seed = 0; seed < graphs; ++seed) {
    const Fabric fabric = Rig(random_line(seed)).fabric;
    const auto fewest = fewest_hops(fabric);
    double expected = 0;
    for (Chip from = 0; from < fabric.chips(); ++from) {
      for (Chip to = 0; to < fabric.chips(); ++to) expected += from == to ? 0 : piece * fewest[from][to];
    }
    for (const char* engine : {"flow", "packet"}) {
      CAPTURE(seed, engine);
      const std::vector<double> bytes =
          simulate_line(fmt::format("{} collective=all-to-all algorithm=direct size={} engine={}", random_line(seed),
                                    piece * fabric.chips(), engine))
              .outcome.detail.link_bytes;
      CHECK_THAT(std::accumulate(bytes.begin(), bytes.end(), 0.0), near(expected));
      // Every chip sends as much as it receives.
      std::vector<double> surplus(fabric.nodes());
      for (LinkId link = 0; link < bytes.size(); ++link) {
        surplus[fabric.source(link)] += bytes[link];
        surplus[fabric.link(link).target] -= bytes[link];
      }
      for (const double left : surplus) CHECK(std::abs(left) < 1e-3);
    }
  }
}

TEST_CASE("on random graphs no algorithm beats the bound, and the engines roughly agree", "[engine]") {
  constexpr std::uint64_t size = 2 << 20;
  std::vector<double> differences;
  for (std::uint64_t seed = 0; seed < graphs; ++seed) {
    const Rig rig(random_line(seed));
    const LowerBound bound(rig.fabric);
    for (const Algorithm* algorithm : rig.usable()) {
      CAPTURE(seed, algorithm->name, name_of(algorithm->collective));
      const Program program = rig.program(*algorithm, size);
      const Outcome flow = run_flow_engine(rig.fabric, program, {});
      const double packets_s = run_packet_engine(rig.fabric, program, flow, {}).time_s;
      const double bound_s = bound.seconds(algorithm->collective, rig.call.groups.grouping(), {size});
      CHECK(bound_s > 0);
      CHECK(std::min(flow.time_s, packets_s) >= bound_s);
      CHECK(pruning_bound_s(rig.fabric, program) <= flow.time_s * (1 + 1e-9));
      differences.push_back(std::max(packets_s / flow.time_s, flow.time_s / packets_s));
      CHECK(differences.back() < 2);
    }
  }
  // The flow engine has no queues and keeps a stage's connections in step, which shows where paths are very unequal.
  std::ranges::sort(differences);
  CHECK(differences[differences.size() / 2] < 1.05);
  CHECK(differences[differences.size() * 9 / 10] < 1.25);
}

TEST_CASE("a ring of forwarding chips does not deadlock with two credits", "[engine]") {
  std::vector<std::string> nodes;
  std::vector<std::string> links;
  for (int chip = 0; chip < 9; ++chip) {
    nodes.push_back(fmt::format(R"({{"id":{},"role":"chip"}})", chip));
    links.push_back(
        fmt::format(R"({{"source":{},"target":{},"bandwidth_GBps":50,"latency_s":0}})", chip, (chip + 1) % 9));
  }
  const std::string line =
      line_of(fmt::format(R"({{"nodes":[{}],"links":[{}]}})", fmt::join(nodes, ","), fmt::join(links, ","))) +
      " collective=all-to-all size=9MB scale_out.credits=2";
  // Each link carries 1 + 2 + 3 + 4 pieces of 1 MB.
  CHECK_THAT(time_of(line), near(10e6 / 50e9));
  CHECK(time_of(line + " engine=packet") >= 10e6 / 50e9);
}

TEST_CASE("ECMP keeps a connection on one of two paths, and spraying uses both", "[engine]") {
  const std::string line = line_of("4 2 4\n2 3\n0 2 8Gbps 1us 0\n0 3 8Gbps 1us 0\n1 2 8Gbps 1us 0\n1 3 8Gbps 1us 0") +
                           " collective=send-recv size=10MB";
  for (const std::string engine : {" engine=flow", " engine=packet"}) {
    CHECK_THAT(time_of(line + engine), near(10e-3, 0.01));
    CHECK_THAT(time_of(line + engine + " scale_out.balancing=spray"), near(5e-3, 0.01));
    CHECK_THAT(time_of(line + engine + " scale_out.balancing=spray faults=switch:switch0:down"), near(10e-3, 0.01));
  }
}

TEST_CASE("every transport and balancing finishes on random graphs, alike on any threads", "[engine]") {
  Random random(32);
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    const std::string line = fmt::format(
        "{} engine=packet collective=all-to-all algorithm=direct size=1MB scale_out.{} scale_out.balancing={} "
        "scale_out.loss_rate={}",
        random_line(seed), random.pick({"transport=ultra-ethernet", "flow_control=none", "flow_control=credits"}),
        random.pick({"ecmp", "spray", "adaptive", "reps"}), random.pick({0.0, 0.01}));
    CAPTURE(line);
    const Outcome alone = simulate_line(line).outcome;  // a transfer that is left open throws
    const Outcome together = simulate_line(line, 3).outcome;
    CHECK(together.detail.finish_s == alone.detail.finish_s);
    CHECK((together.detail.link_congestion == alone.detail.link_congestion));
  }
}

}  // namespace podsim::test
