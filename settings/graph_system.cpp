#include "settings/graph_system.h"

#include <algorithm>

#include "core/error.h"
#include "core/names.h"

namespace podsim {
namespace {

bool has_links_in(const ImportedGraph& graph, Tier tier) {
  return std::ranges::count(graph.kinds, tier, &LinkKind::tier) > 0;
}

Cable read_framing(const Point& point, std::string_view table) {
  const auto key = [table](std::string_view name) { return fmt::format("{}.{}", table, name); };
  return {.efficiency = point.number(key("efficiency")),
          .packet = point.bytes(key("packet_size")),
          .header = point.bytes(key("header_size")),
          .credits = point.small_count(key("credits"))};
}

}  // namespace

const ImportedGraph* graph_in(const Point& point) {
  const auto* graph = point.contents<ImportedGraph>("graph");
  if (graph == nullptr && point.has("graph"))
    throw InputError("{}: cannot be given here; put it in a system file", point.origin("graph"));
  return graph;
}

Hardware read_graph_hardware(const Point& point) {
  Hardware hardware{.scale_out = ScaleOut{.cable = read_framing(point, "scale_out"),
                                          .spray = point.text("scale_out.balancing") == "spray",
                                          .queue_pairs = point.small_count("scale_out.queue_pairs")},
                    .graph = std::any_cast<std::shared_ptr<const ImportedGraph>>(point.find("graph")->contents)};
  const ImportedGraph& graph = *hardware.graph;
  if (!has_links_in(graph, Tier::scale_up)) return hardware;
  // A protocol's rate is a share of a chip's scale-up bandwidth, so one link here stands for all of chip0's.
  ScaleUp& domain = hardware.scale_up.emplace(ScaleUp{"graph", read_framing(point, "scale_up"), graph.domain_chips});
  for (const ImportedGraph::Edge& link : graph.links) {
    if (const LinkKind& kind = graph.kinds[link.kind]; link.one == 0 && kind.tier == Tier::scale_up)
      domain.cable.bandwidth.bytes_per_second += kind.nominal().bytes_per_second;
  }
  return hardware;
}

bool applies_to_graph(std::string_view key, const ImportedGraph& graph) {
  const bool inside = key.starts_with("scale_up.");
  if (!inside && !key.starts_with("scale_out.")) return true;
  return has_links_in(graph, inside ? Tier::scale_up : Tier::scale_out) &&
         find_name(key.substr(key.find('.') + 1),
                   {"efficiency", "packet_size", "header_size", "credits", "balancing", "queue_pairs"});
}

std::string spell_out(const ImportedGraph& graph) {
  std::string text;
  for (const ImportedGraph::Role& role : graph.roles) text += fmt::format("{} {}\n", role.name, role.count);
  for (const bool forwards : graph.forwards) text += forwards ? '1' : '0';
  for (const LinkKind& kind : graph.kinds) {
    text += fmt::format("\n{} {} {} {} {}", index_of(kind.tier), kind.cable.bandwidth.bytes_per_second,
                        kind.cable.latency.picoseconds, kind.width, kind.name);
  }
  for (const ImportedGraph::Edge& link : graph.links)
    text += fmt::format("\n{} {} {}", link.one, link.other, link.kind);
  return text;
}

}  // namespace podsim
