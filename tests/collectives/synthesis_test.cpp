#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <set>

#include <fmt/ranges.h>

#include "collectives/lower_bound.h"
#include "collectives/verifier.h"
#include "core/linear_program.h"
#include "engine/flow/flow_engine.h"
#include "engine/packet/packet_engine.h"
#include "tests/support/catch.h"
#include "tests/support/fabrics.h"

namespace podsim::test {
namespace {

/// A graph of at most 12 nodes, with the rate that is left to each link in bytes a second.
struct SmallGraph {
  struct Edge {
    Node one;
    Node other;
    double rate;
  };

  std::uint32_t chips = 0;
  std::uint32_t nodes = 0;
  std::vector<Edge> edges;
  std::vector<std::string> links;
  std::vector<std::string> faults;

  std::string name_of(Node node) const {
    return node < chips ? fmt::format("chip{}", node) : fmt::format("switch{}", node - chips);
  }

  /// One link in five is slow. So many are dead too, unless the graph needs the link.
  void join(Node one, Node other, double gigabytes, bool is_needed, Random& random) {
    links.push_back(fmt::format(R"({{"source":{},"target":{},"bandwidth_GBps":{},"latency_s":1e-8,"network":"{}"}})",
                                one, other, gigabytes, other == nodes - 1 && nodes > chips ? "scale_out" : "scale_up"));
    const int percent = random.pick({100, 100, 100, random.pick({10, 25, 50}), is_needed ? 100 : 0});
    edges.push_back({one, other, gigabytes * 1e7 * percent});
    if (percent == 100) return;
    faults.push_back(fmt::format("link:{}-{}:{}", name_of(one), name_of(other),
                                 percent == 0 ? "down" : fmt::format("{}%", percent)));
  }

  std::string line() const {
    std::vector<std::string> vertices;
    vertices.reserve(nodes);
    for (Node node = 0; node < nodes; ++node) {
      vertices.push_back(fmt::format(R"({{"id":{},"role":"{}","forwards":{}}})", node, node < chips ? "chip" : "switch",
                                     node >= chips || nodes == chips));
    }
    const std::string graph =
        fmt::format(R"({{"nodes":[{}],"links":[{}]}})", fmt::join(vertices, ","), fmt::join(links, ","));
    return fmt::format("ideal-switch graph=\n{} ranks={}{}{}", graph, chips,
                       faults.empty() ? "" : " faults=", fmt::join(faults, ","));
  }
};

/// Two in three are chips with direct links: a random tree, and then more links anywhere. The others are servers, each
/// with a switch of its own and a NIC for each chip. Chips of one server never talk through their NICs, so its
/// links are fast enough that they seldom would.
SmallGraph small_graph(std::uint64_t seed) {
  Random random(seed);
  SmallGraph graph;
  if (seed % 3 == 2) {
    const std::uint32_t servers = 2 + random.below(2);
    const std::uint32_t in_server = servers == 2 ? 2 + random.below(3) : 2;
    graph.chips = servers * in_server;
    graph.nodes = graph.chips + servers + 1;
    const double inside = random.pick({300.0, 450.0, 900.0});
    for (Chip chip = 0; chip < graph.chips; ++chip) {
      graph.join(chip, graph.chips + chip / in_server, inside, true, random);
      graph.join(chip, graph.nodes - 1, 50, chip % in_server == 0, random);
    }
    return graph;
  }
  graph.nodes = graph.chips = 4 + random.below(7);
  std::set<std::pair<Node, Node>> joined;
  const auto join = [&](Node one, Node other, bool is_needed) {
    if (one != other && joined.insert(std::minmax(one, other)).second)
      graph.join(one, other, random.pick({25.0, 50.0, 50.0}), is_needed, random);
  };
  for (Node node = 1; node < graph.chips; ++node) join(node, random.below(node), true);
  for (std::uint32_t more = graph.chips + random.below(2 * graph.chips); more > 0; --more) {
    const Node one = random.below(graph.chips);
    join(one, random.below(graph.chips), false);
  }
  return graph;
}

/// The least seconds for each byte of an all-gather's buffer, from every set of nodes that leaves out a chip.
double all_gather_limit(const SmallGraph& graph) {
  double most = 0;
  for (std::uint32_t set = 1; set < 1U << graph.nodes; ++set) {
    const int inside = std::popcount(set & ((1U << graph.chips) - 1));
    if (inside == 0 || inside == static_cast<int>(graph.chips)) continue;
    double capacity = 0;
    for (const SmallGraph::Edge& edge : graph.edges)
      capacity += ((set >> edge.one ^ set >> edge.other) & 1) * edge.rate;
    most = std::max(most, inside / capacity);
  }
  return most / graph.chips;
}

/// The least seconds for each byte of an all-to-all's buffer, from the linear program with one commodity for each
/// source (Basu et al., arXiv 2309.13541).
double all_to_all_limit(const SmallGraph& graph) {
  using Entry = LinearProgram::Entry;
  LinearProgram program;
  std::vector<Entry> of_time;  // by directed link: its load less its rate x the time, in ns, is at most 0
  for (const SmallGraph::Edge& edge : graph.edges) {
    for (int way = 0; way < 2; ++way)
      of_time.push_back({program.add_row(-LinearProgram::unbounded, 0), -edge.rate / 1e9});
  }
  program.add_column(1, of_time);
  for (Chip source = 0; source < graph.chips; ++source) {
    std::vector<int> kept;  // by node: what it keeps of this source's flow
    kept.reserve(graph.nodes);
    for (Node node = 0; node < graph.nodes; ++node)
      kept.push_back(program.add_row(node == source       ? -LinearProgram::unbounded
                                     : node < graph.chips ? 1
                                                          : 0,
                                     LinearProgram::unbounded));
    for (std::size_t link = 0; link < of_time.size(); ++link) {
      const SmallGraph::Edge& edge = graph.edges[link / 2];
      const double forwards = link % 2 == 0 ? 1 : -1;
      program.add_column(
          0, std::array<Entry, 3>{{{of_time[link].row, 1}, {kept[edge.one], -forwards}, {kept[edge.other], forwards}}});
    }
  }
  REQUIRE(program.solve());
  return program.objective() / 1e9 / graph.chips;
}

/// Returns the program of the synthesised schedule itself, even where a stand-in would be faster.
Program synthesized_program(const Rig& rig, CollectiveLibrary& library, Collective collective, Bytes size) {
  CollectiveCall call = rig.call;
  call.collective = collective;
  call.size = size;
  call.overrides = {optimal_name};
  return library.lower(call, candidates_for(call, rig.system.library).front());
}

void check_small_graphs(std::uint64_t first_seed, std::uint64_t end_seed, Bytes packet_size) {
  constexpr Bytes size{1'000'000'000};
  for (std::uint64_t seed = first_seed; seed < end_seed; ++seed) {
    const SmallGraph graph = small_graph(seed);
    const Rig rig(graph.line());
    const RunContext context;
    CollectiveLibrary library(rig.fabric, rig.system.library, 0, context);
    const Grouping& grouping = rig.call.groups.grouping();
    for (const Collective collective : {Collective::all_gather, Collective::all_to_all}) {
      CAPTURE(seed, graph.faults, name_of(collective));
      const Program program = synthesized_program(rig, library, collective, size);
      CHECK(find_flaw(program, collective, grouping, size).value_or("").empty());
      const double time_s = run_flow_engine(rig.fabric, program, {}).time_s;
      const double limit_s =
          size.real() * (collective == Collective::all_gather ? all_gather_limit : all_to_all_limit)(graph);
      CHECK(time_s >= limit_s * (1 - 1e-6));
      CHECK(time_s <= 1.05 * limit_s);
      const double bound_s = LowerBound(rig.fabric).seconds(collective, grouping, size);
      CHECK(bound_s <= limit_s * (1 + 1e-6));
      CHECK(bound_s >= 0.97 * limit_s);

      const Program smaller = synthesized_program(rig, library, collective, packet_size);
      const Outcome flow = run_flow_engine(rig.fabric, smaller, {});
      CHECK_THAT(run_packet_engine(rig.fabric, smaller, flow, {.threads = 1}).time_s, near(flow.time_s, 0.1));
    }
  }
}

TEST_CASE("on small damaged graphs, synthesis is within 5% of the optimum", "[collectives]") {
  check_small_graphs(0, 3, {16 << 20});
}

TEST_CASE("the same holds on 200 graphs", "[collectives][slow]") { check_small_graphs(3, 200, {64 << 20}); }

TEST_CASE("every synthesised schedule is proved, and none beats the bound", "[collectives]") {
  const std::string line =
      GENERATE("ideal-torus shape=3x4 faults=link:chip0-chip1:down", "h100 ranks=12 faults=link:chip3-leaf3:down",
               "ideal-torus shape=4x4 group_size=4 group_stride=2 faults=link:chip0-chip1:10%",
               "roce ranks=6 scale_out.chips_per_leaf=2 placement=random", "ideal-full-mesh ranks=2");
  const Rig rig(line);
  const RunContext context;
  CollectiveLibrary library(rig.fabric, rig.system.library, 0, context);
  const LowerBound bound(rig.fabric);
  for (const Collective collective : {Collective::all_reduce, Collective::all_to_all, Collective::all_gather,
                                      Collective::reduce_scatter, Collective::broadcast}) {
    for (const Bytes size : {Bytes{1}, Bytes{1'000'003}}) {
      CAPTURE(line, name_of(collective), size.count);
      const Grouping& grouping = rig.call.groups.by_domain().grouping;
      const Program program = synthesized_program(rig, library, collective, size);
      CHECK(find_flaw(program, collective, grouping, size).value_or("").empty());
      const Outcome flow = run_flow_engine(rig.fabric, program, {});
      const double packets_s = run_packet_engine(rig.fabric, program, flow, {.threads = 1}).time_s;
      CHECK(std::min(flow.time_s, packets_s) >= bound.seconds(collective, grouping, size, BoundEffort::thorough));
    }
  }
}

TEST_CASE("the verifier finds a flaw in a synthesised schedule that lacks an edge", "[collectives]") {
  const Rig rig("ideal-torus shape=5 faults=link:chip0-chip1:25%");
  const RunContext context;
  CollectiveLibrary library(rig.fabric, rig.system.library, 0, context);
  for (const Collective collective : {Collective::all_reduce, Collective::all_to_all, Collective::all_gather}) {
    const Program whole = synthesized_program(rig, library, collective, {1 << 20});
    const std::vector<PipelineEdge>& edges = *whole.stages[0].edges;
    for (std::size_t lost = 0; lost < edges.size(); lost += 1 + edges.size() / 20) {
      Program program = whole;
      std::vector<PipelineEdge> fewer = edges;
      fewer.erase(fewer.begin() + static_cast<std::ptrdiff_t>(lost));
      program.stages[0].edges = std::make_shared<const std::vector<PipelineEdge>>(std::move(fewer));
      CHECK(find_flaw(program, collective, rig.call.groups.grouping(), {1 << 20}));
    }
  }
}

TEST_CASE("optimal is never slower than the library's best", "[collectives]") {
  for (const std::string fabric : {"h100 ranks=8", "tpu-v4 ranks=8 faults=link:chip0-chip1:50%"}) {
    for (const std::string size : {"1KiB", "1GiB"}) {
      const std::string line = fmt::format("{} size={} algorithm=", fabric, size);
      CHECK(time_of(line + "optimal") <= time_of(line + "best") * (1 + 1e-9));
    }
  }
}

TEST_CASE("synthesis plans for the fabric at the start, and the library stands in after a quick repair",
          "[collectives]") {
  // A chip of the ring gets 7/8 of 1 GB over 62.5 GB/s if one of its links is at 25%, and over 100 GB/s if not.
  const std::string line =
      "ideal-torus shape=8 collective=all-gather size=1GB algorithm=optimal faults=link:chip0-chip1:25%";
  CHECK_THAT(time_of(line), near(0.014, 0.01));
  CHECK_THAT(time_of(line + ",link:chip0-chip1:100%@1us"), near(0.00875, 0.01));
  CHECK_THAT(time_of(line + ",link:chip0-chip1:100%@1s"), near(0.014, 0.01));
}

}  // namespace
}  // namespace podsim::test
