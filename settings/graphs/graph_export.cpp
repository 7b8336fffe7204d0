// Nodes' names are letters and digits. Only a kind of link, which a graph's file can name, needs escaping.
#include "settings/graphs/graph_export.h"

#include <utility>

#include "core/error.h"
#include "core/names.h"
#include "topology/imported/imported_graph.h"
#include "topology/imported/switch_tree.h"

namespace podsim {
namespace {

using Escape = std::string (*)(std::string_view text);

std::string for_xml(std::string_view text) {
  std::string escaped;
  for (const char letter : text)
    escaped +=
        letter == '&' || letter == '<' || letter == '>' ? fmt::format("&#{};", int{letter}) : std::string{letter};
  return escaped;
}

/// Escapes text for a quoted string of JSON or DOT. A kind has no control characters.
std::string for_quotes(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

/// Returns whether routes may pass through the node. The chips of a generated domain relay for each other, unless the
/// domain is switched and the fabric is healthy.
bool forwards(const Fabric& fabric, Node node) {
  const Hardware& hardware = fabric.blueprint().hardware;
  if (hardware.graph && !has_generated_domains(hardware)) return hardware.graph->forwards[node];
  return node >= fabric.chips() ||
         (hardware.scale_up && (hardware.scale_up->kind != "switched" || !fabric.is_healthy()));
}

// A node's format takes its name, its role and whether it forwards. A cable's takes its two ends, kind, network, GB/s
// and seconds.
void write_nodes(std::ostream& out, const Fabric& fabric, std::string_view format, std::string_view separator = "") {
  for (Node node = 0; node < fabric.nodes(); ++node) {
    out << (node == 0 ? "" : separator)
        << fmt::format(fmt::runtime(format), fabric.node_name(node), fabric.range_of(node).role,
                       forwards(fabric, node));
  }
}

void write_cables(std::ostream& out, const Fabric& fabric, Escape escape, std::string_view format,
                  std::string_view separator = "") {
  std::string_view before;
  for (LinkId link = 0; link < fabric.links().size(); ++link) {
    const double capacity = fabric.capacity(link);
    if (fabric.source(link) > fabric.link(link).target || capacity == 0) continue;
    const LinkKind& kind = fabric.kind_of(link);
    const std::string line = fmt::format(
        fmt::runtime(format), fabric.node_name(fabric.source(link)), fabric.node_name(fabric.link(link).target),
        escape(kind.name), kind.tier == Tier::scale_up ? "scale_up" : "scale_out",
        kind.cable.bandwidth.gigabytes_per_second() * capacity, kind.cable.latency.seconds());
    for (std::uint32_t cable = 0; cable < kind.width; ++cable) out << std::exchange(before, separator) << line;
  }
}

void write_graphml(std::ostream& out, const Fabric& fabric) {
  out << R"(<?xml version="1.0" encoding="UTF-8"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
  <key id="role" for="node" attr.name="role" attr.type="string"/>
  <key id="forwards" for="node" attr.name="forwards" attr.type="boolean"/>
  <key id="kind" for="edge" attr.name="kind" attr.type="string"/>
  <key id="network" for="edge" attr.name="network" attr.type="string"/>
  <key id="bandwidth_GBps" for="edge" attr.name="bandwidth_GBps" attr.type="double"/>
  <key id="latency_s" for="edge" attr.name="latency_s" attr.type="double"/>
  <graph id="fabric" edgedefault="undirected">
)";
  write_nodes(out, fabric, "    <node id=\"{}\"><data key=\"role\">{}</data><data key=\"forwards\">{}</data></node>\n");
  write_cables(out, fabric, for_xml,
               "    <edge source=\"{}\" target=\"{}\"><data key=\"kind\">{}</data><data key=\"network\">{}</data>"
               "<data key=\"bandwidth_GBps\">{}</data><data key=\"latency_s\">{}</data></edge>\n");
  out << "  </graph>\n</graphml>\n";
}

void write_dot(std::ostream& out, const Fabric& fabric) {
  out << "graph fabric {\n";
  write_nodes(out, fabric, "  {} [role=\"{}\", forwards=\"{}\"];\n");
  write_cables(out, fabric, for_quotes,
               "  {} -- {} [kind=\"{}\", network=\"{}\", bandwidth_GBps=\"{}\", latency_s=\"{}\"];\n");
  out << "}\n";
}

void write_node_link(std::ostream& out, const Fabric& fabric) {
  out << R"({"format_version": 1, "directed": false, "multigraph": true, "nodes": [)";
  write_nodes(out, fabric, "\n  {{\"id\": \"{}\", \"role\": \"{}\", \"forwards\": {}}}", ",");
  // NetworkX reads "links" before version 3.6, and "edges" from then on.
  for (const char* list : {"links", "edges"}) {
    out << "\n], \"" << list << "\": [";
    write_cables(out, fabric, for_quotes,
                 "\n  {{\"source\": \"{}\", \"target\": \"{}\", \"kind\": \"{}\", \"network\": \"{}\", "
                 "\"bandwidth_GBps\": {}, \"latency_s\": {}}}",
                 ",");
  }
  out << "\n]}\n";
}

}  // namespace

GraphWriter graph_writer_for(const std::filesystem::path& path) {
  const std::string extension = lower_case(path.extension().string());
  if (extension == ".graphml") return write_graphml;
  if (extension == ".dot") return write_dot;
  if (extension == ".json") return write_node_link;
  throw InputError("{} does not say its format; end it in .graphml, .dot or .json", quote(path.string()));
}

}  // namespace podsim
