#include "settings/graph_system.h"

#include <algorithm>

#include "core/checksum.h"
#include "core/error.h"
#include "core/files/text_file.h"
#include "core/names.h"
#include "settings/graphs/graph_file.h"
#include "settings/input_file.h"
#include "settings/roce.h"

namespace podsim {
namespace {

namespace fs = std::filesystem;

/// Returns a text that is equal for two graphs only if they give the same rows.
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

struct GraphFile : SettingContents {
  GraphFile(std::string_view text, const std::string& name) : graph(parse_graph(text, name)) {}

  std::string identity() const override {
    return with_checksum(fmt::format("a graph of {} chips", graph.chips()), checksum(spell_out(graph)));
  }

  ImportedGraph graph;
};

/// Whether a file is small enough for a stored scenario, and is text that TOML can hold.
bool can_be_stored(std::string_view text) {
  constexpr std::size_t small = 64U << 10;
  if (text.size() > small) return false;
  std::string one_line(text);
  std::ranges::replace_if(
      one_line, [](char letter) { return letter == '\n' || letter == '\r' || letter == '\t'; }, ' ');
  return is_plain_text(one_line);
}

/// Returns a cable with only what a graph leaves open: its efficiency, packets and credits.
Cable read_framing(const Point& point, std::string_view table) {
  const auto key = [table](std::string_view name) { return fmt::format("{}.{}", table, name); };
  return {.efficiency = point.number(key("efficiency")),
          .packet = point.bytes(key("packet_size")),
          .header = point.bytes(key("header_size")),
          .credits = point.small_count(key("credits"))};
}

/// The most that any chip's scale-out links carry together.
Bandwidth nic_rate_of(const ImportedGraph& graph) {
  std::vector<double> rates(graph.chips());
  for (const ImportedGraph::Edge& link : graph.links) {
    const LinkKind& kind = graph.kinds[link.kind];
    for (const Node end : {link.one, link.other}) {
      if (end < rates.size() && kind.tier == Tier::scale_out) rates[end] += kind.nominal().bytes_per_second;
    }
  }
  return {std::ranges::max(rates)};
}

}  // namespace

Setting graph_setting(std::string text, const fs::path& path) {
  const std::string name = printable(path.string());
  const auto graph = std::make_shared<const GraphFile>(text, name);
  if (!can_be_stored(text) && fs::is_regular_file(path)) {
    text = fs::absolute(path).string();
  } else if (!text.ends_with('\n')) {
    text += '\n';
  }
  return {.values = {std::move(text)}, .origin = name, .contents = graph};
}

void read_graph(Setting& setting, const fs::path& folder) {
  const std::string& value = setting.values.front();
  if (value.find('\n') != std::string::npos) {
    setting.contents = std::make_shared<const GraphFile>(value, setting.origin);
    return;
  }
  const fs::path path = folder / value;
  setting = at_place(setting.origin, [&] { return graph_setting(read_table_file(path), path); });
}

std::shared_ptr<const ImportedGraph> graph_in(const Point& point) {
  if (const auto file = point.contents<GraphFile>("graph")) return {file, &file->graph};
  if (point.has("graph")) throw InputError("{}: cannot be given here; put it in a system file", point.origin("graph"));
  return nullptr;
}

bool has_links_in(const ImportedGraph& graph, Tier tier) {
  return std::ranges::count(graph.kinds, tier, &LinkKind::tier) > 0;
}

Hardware read_graph_hardware(const Point& point) {
  Hardware hardware{.scale_out = ScaleOut{.cable = read_framing(point, "scale_out"),
                                          .balancing = point.choice<Balancing>("scale_out.balancing"),
                                          .queue_pairs = point.small_count("scale_out.queue_pairs"),
                                          .roce = read_roce(point, nic_rate_of(*graph_in(point))),
                                          .ultra_ethernet = read_ultra_ethernet(point)},
                    .graph = graph_in(point)};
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

}  // namespace podsim
