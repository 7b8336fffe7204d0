#include "settings/graphs/graph_file.h"

#include <algorithm>
#include <sstream>
#include <tuple>

#include "settings/graphs/graph_export.h"
#include "tests/support/catch.h"
#include "tests/support/fabrics.h"
#include "topology/builder/builder.h"
#include "topology/survey.h"

namespace podsim::test {
namespace {

Fabric fabric_of(const std::string& text) {
  const Hardware hardware{.scale_up = ScaleUp{},
                          .scale_out = ScaleOut{},
                          .graph = std::make_shared<const ImportedGraph>(parse_graph(text, "g"))};
  return build_fabric(draw_blueprint(hardware, {}));
}

std::string exported(const Fabric& fabric, const char* file) {
  std::ostringstream text;
  graph_writer_for(file)(text, fabric);
  return text.str();
}

/// Each live cable, each way: its ends, whole bytes a second and picoseconds.
auto cables_of(const Fabric& fabric) {
  std::vector<std::tuple<std::string, std::string, std::int64_t, std::int64_t>> cables;
  for (LinkId link = 0; link < fabric.links().size(); ++link) {
    const LinkKind& kind = fabric.kind_of(link);
    cables.insert(
        cables.end(), fabric.capacity(link) > 0 ? kind.width : 0,
        {fabric.node_name(fabric.source(link)), fabric.node_name(fabric.link(link).target),
         std::llround(kind.cable.bandwidth.bytes_per_second * fabric.capacity(link)), kind.cable.latency.picoseconds});
  }
  std::ranges::sort(cables);
  return cables;
}

std::string refusal_of(const std::string& text) {
  return refusal([&] { parse_graph(text, "g"); });
}

std::string star() { return "0 2 400Gbps 1us 0\n1 2 400Gbps 1us 0\n"; }

std::string json_of(const std::string& nodes, const std::string& links) {
  return R"({"nodes": [{"id": "a", "role": "chip"}, )" + nodes + R"(], "links": [)" + links + "]}";
}

constexpr const char* chip_b = R"({"id": "b", "role": "chip"})";

std::string graphml_of(const std::string& body) {
  return "<graphml>\n<graph>\n<node id='a'><data key='role'>chip</data></node>\n" + body + "</graph></graphml>";
}

}  // namespace

TEST_CASE("every generator's fabric, exported and read again, has the same links, rates and latencies", "[settings]") {
  for (const std::string& line : assorted_fabrics()) {
    const Fabric original = Rig(line).fabric;
    for (const char* file : {"f.graphml", "f.json"}) {
      CAPTURE(line, file);
      const Fabric again = fabric_of(exported(original, file));
      CHECK(again.chips() == original.chips());
      CHECK(again.nodes() == original.nodes());
      CHECK(again.blueprint().domain_chips == original.blueprint().domain_chips);
      CHECK(again.blueprint().hardware.graph->warnings.empty());
      CHECK((cables_of(again) == cables_of(original)));
    }
  }
}

TEST_CASE("a fabric that is read again has the routes and the bisection of its generator", "[settings]") {
  for (const char* line :
       {"ideal-torus shape=8x4x4", "h100 ranks=32", "tpu-v4 shape=2x2x4 ranks=48", "roce ranks=96"}) {
    CAPTURE(line);
    const Fabric original = Rig(line).fabric;
    const Survey before = survey(original, 1);
    const Survey after = survey(fabric_of(exported(original, "f.json")), 1);
    CHECK(after.diameter == before.diameter);
    CHECK_THAT(after.mean_hops, near(before.mean_hops));
    CHECK_THAT(after.bisection.bytes_per_second, near(before.bisection.bytes_per_second));
  }
}

TEST_CASE("a kind's name stays text in an export", "[settings]") {
  const std::string link = R"({"source": "a", "target": "b", "bandwidth_GBps": 1, "latency_s": 0, "kind": "<\"&\\é"})";
  const Fabric fabric = fabric_of(json_of(chip_b, link + "," + link));
  for (const char* file : {"f.graphml", "f.json"})
    CHECK(fabric_of(exported(fabric, file)).kinds().at(0).name == "<\"&\\é");
  CHECK_THAT(exported(fabric, "f.dot"), says(R"(kind="<\"&\\é")"));
}

TEST_CASE("a link list's endpoints are the ranks, whichever ids its switches have", "[settings]") {
  const Fabric fabric = fabric_of("3 1 2\n0\n0 1 100Gbps 0.001ms 0\n2 0 8kbps 250ns 0\n");
  using Cable = decltype(cables_of(fabric))::value_type;
  CHECK(cables_of(fabric).at(0) == Cable("chip0", "switch0", 12'500'000'000, 1'000'000));
  CHECK(cables_of(fabric).at(1) == Cable("chip1", "switch0", 1000, 250'000));
}

TEST_CASE("a link list's line breaks and comments mean nothing", "[settings]") {
  const auto clean = cables_of(fabric_of("3 1 2\n2\n" + star()));
  for (const char* text :
       {"3 1 2\n2 0 2 400Gbps 1us 0 1 2 400Gbps 1us 0", "3 1 2\n2\n0 2\n400Gbps 1us 0 1\n2 400Gbps 1us\n0",
        "# a star\r\n\r\n3\t1 2 \r\n2\r\n0 2 50GB/s 1000ns 0 # one\r\n1 2 400Gb/s 0.001ms 0.0\r\n"})
    CHECK(cables_of(fabric_of(text)) == clean);
}

TEST_CASE("SimAI's NVSwitches make domains, which carry their own pairs", "[settings]") {
  std::string text = "7 2 2 1 8 A100\n4 5 6\n";
  for (int chip = 0; chip < 4; ++chip)
    text += fmt::format("{0} {1} 800Gbps 1us 0\n{0} 6 100Gbps 1us 0\n", chip, 4 + chip / 2);
  const Fabric fabric = fabric_of(text);
  REQUIRE(fabric.blueprint().domain_chips == 2);
  Load load(fabric.links().size(), 0, 1);
  CHECK(fabric.network(fabric.tier_between(0, 1)).add_pair(fabric, 0, 1, load).rate.bytes_per_second == 100e9);
  CHECK(fabric.network(fabric.tier_between(1, 2)).add_pair(fabric, 1, 2, load).rate.bytes_per_second == 12.5e9);
}

TEST_CASE("what a graph's file gives in vain is warned of", "[settings]") {
  const auto warning_of = [](const std::string& text) { return parse_graph(text, "g").warnings.at(0); };
  CHECK_THAT(warning_of("3 1 2\n2\n" + star() + star()), says("g: the header declares 2 links, but 4 follow"));
  CHECK(parse_graph("3 1 2\n2\n" + star() + star(), "g").links.size() == 2);
  CHECK_THAT(warning_of("3 1 2\n2\n" + star() + "\nFirst line: the counts\n"), says("from line 6 on"));
  CHECK_THAT(warning_of("2 0 1\n\n0 1 1Gbps 1us 0.01\n"), says("loss rate, which is not modelled"));
  CHECK_THAT(warning_of(R"({"nodes": [{"id": "chip3", "role": "chip"}], "links": []})"), says("is called chip0"));
  CHECK_THAT(warning_of("3 0 2\n\n" + star()),
             says("chip0 (node '0') has no route to chip1 (node '1'), since every path between them passes"));
  CHECK_THAT(warning_of(json_of(chip_b, "")), says("the graph is disconnected"));
  // Chips 0 and 2 share a server.
  CHECK_THAT(
      warning_of("5 2 1 1 5 A100\n3 4\n0 3 1Gbps 0 0\n2 3 1Gbps 0 0\n0 4 1Gbps 0 0\n1 4 1Gbps 0 0\n2 4 1Gbps 0 0"),
      says("count as one scale-out network"));
}

TEST_CASE("a bad link list is refused with its place and value", "[settings]") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"3 1 5\n2\n" + star(), "g: the header declares 5 links, but only 2 follow"},
      {"4 2 2\n2\n" + star(), "g:2: the header declares 2 switches, but 1 are listed"},
      {"4 1 2\n2 3\n" + star(), "g:2: the header declares 1 switches, but 2 are listed"},
      {"4 2 2\n2 2\n" + star(), "g:2: switch 2 is listed twice"},
      {"3 1 2 4 5 6 7\n", "g:1: the header has 7 fields"},
      {"999999999999 1 2\n", "g:1: 999,999,999,999 nodes are past the limit of 262,144"},
      {"3 1 999999999999\n", "links are past the limit of 2,097,152"},
      {"3 3 0\n0 1 2\n", "at least one node must be an endpoint"},
      {"3 1 2\n2\n0 3 1Gbps 1us 0\n", "g:3: '3' is not a node; the header's 3 nodes are numbered from 0 to 2"},
      {"3 1 2\n2\n1 1 1Gbps 1us 0\n", "g:3: links node 1 to itself"},
      {"3 1 2\n2\n0 2 1Gfoo 1us 0\n", "g:3: '1Gfoo' is not a rate"},
      {"3 1 2\n2\n0 2 0Gbps 1us 0\n", "g:3: the rate '0Gbps' is not between"},
      {"3 1 2\n2\n0 2 1Gbps 5 0\n", "g:3: '5' has no unit"},
      {"3 1 2\n2\n0 2 1Gbps 2s 0\n", "g:3: the latency '2s' is past the limit of 1 s"},
      {"3 1 2\n2\n0 2 1Gbps 1us 2\n", "g:3: the loss rate '2' is not between 0 and 1"},
      {"3 1 2\n2\n0 2 1Gbps 1us\n1 2 1Gbps 1us\n", "g:3: has 4 fields"},
      {"", "is empty"}};
  for (const auto& one : cases) CHECK_THAT(refusal_of(one.first), says(one.second));
}

TEST_CASE("bad GraphML and JSON are refused with their place and value", "[settings]") {
  std::string nested;
  for (int level = 0; level < 100'000; ++level) nested += "<a>";
  for (int level = 0; level < 100'000; ++level) nested += "</a>";
  const std::vector<std::pair<std::string, std::string>> cases{
      {json_of(R"({"id": "a", "role": "chip"})", ""), "g: nodes[1]: the id 'a' is used twice"},
      {json_of(R"({"id": "b"})", ""), "g: nodes[1]: lacks 'role'"},
      {json_of(R"({"id": "b", "role": "top of rack"})", ""), "the role 'top of rack' is not one word"},
      {json_of(R"({"id": {"b": 1}})", ""), "g: nodes[1]: 'id' must be a single value"},
      {json_of("7", ""), "g: nodes: has the value '7'"},
      {json_of(chip_b, R"({"source": "a", "target": "c"})"), "g: links[0]: the target 'c' is not the id of any node"},
      {json_of(chip_b, R"({"source": "a", "target": "a"})"), "g: links[0]: links 'a' to itself"},
      {json_of(chip_b, R"({"source": "a", "target": "b", "bandwidth_GBps": -1})"), "bandwidth_GBps: '-1' is negative"},
      {json_of(chip_b, R"({"source": "a", "target": "b", "bandwidth_GBps": 1})"), "lacks 'latency_s'"},
      {R"({"directed": true})", "the graph is directed"},
      {R"({"format_version": 2})", "upgrade podsim"},
      {R"({"hidden_size": 4096})", "needs the lists 'nodes' and 'links'"},
      {R"({"nodes": [], "links": []})", "has no chips"},
      {R"({"nodes": [)", "is not valid JSON"},
      {R"({"a": )" + std::string(100'000, '['), "past the limit of 64 levels"},
      {graphml_of("<node id='a'><data key='role'>chip</data></node>"), "g:4: the id 'a' is used twice"},
      {graphml_of("<edge source='a' target='z'/>"), "g:4: the target 'z' is not the id of any node"},
      {graphml_of("<node id='b'><graph/></node>"), "g:4: holds a graph of its own"},
      {graphml_of("<node>"), "g:4: is not valid XML"},
      {graphml_of(nested), "g:4: is past the limit of 64 levels"},
      {"<graphml><graph edgedefault='directed'/></graphml>", "the graph is directed"},
      {"<algo/>", "the outermost element is 'algo'"},
      {"graph fabric {\n}\n", "does not read it"}};
  for (const auto& one : cases) CHECK_THAT(refusal_of(one.first), says(one.second));
}

TEST_CASE("GraphML's keys name the attributes and give their defaults", "[settings]") {
  const Fabric fabric = fabric_of(R"(<graphml>
    <key id="d0" for="node" attr.name="role"><default>chip</default></key>
    <key id="d1" for="edge" attr.name="bandwidth_GBps"/>
    <key id="d2" for="edge" attr.name="latency_s"><default>2e-6</default></key>
    <graph><edge source="chip1" target="chip0"><data key="d1"> 12.5 </data></edge>
      <node id="chip1"/><node id="chip0"/></graph></graphml>)");
  using Cable = decltype(cables_of(fabric))::value_type;
  CHECK(cables_of(fabric).at(0) == Cable("chip0", "chip1", 12'500'000'000, 2'000'000));
  CHECK(fabric.blueprint().hardware.graph->warnings.empty());
}

}  // namespace podsim::test
