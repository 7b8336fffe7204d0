#include "topology/imported/switch_tree.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <span>

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/connected_components.hpp>

#include "core/error.h"
#include "core/names.h"
#include "topology/imported/graph_network.h"
#include "topology/imported/imported_graph.h"
#include "topology/scale_up/registry.h"

namespace podsim {
namespace {

std::string_view role_at(std::uint32_t level) {
  constexpr std::array<std::string_view, 3> roles{"leaf", "spine", "core"};
  return roles.at(std::min<std::size_t>(level, roles.size() - 1));
}

/// Adds the links of a hierarchy to a graph, from the chips upwards.
class TreeLinks {
 public:
  TreeLinks(const ScaleOut& network, const std::vector<TreeSwitch>& switches, ImportedGraph& graph)
      : network_(network), switches_(switches), graph_(graph), down_(switches.size()) {}

  void add_nic(Chip chip, std::uint32_t leaf) { add(chip, leaf, 1, kind_of("nic", 1), 1); }

  /// Every parent gets as many cables. Where that takes more than the oversubscription allows, each runs at a share of
  /// a cable's rate, as in a Clos, which keeps the ratio exact.
  void add_uplinks(std::uint32_t index) {
    const TreeSwitch& lower = switches_[index];
    if (lower.parents.empty() || down_[index] == 0) return;
    const double ratio = lower.level == 0 ? network_.oversubscription : network_.core_oversubscription;
    const double to_each = down_[index] / ratio / static_cast<double>(lower.parents.size());
    const double cables = std::max(1.0, std::ceil(to_each - 1e-9));
    for (const std::uint32_t parent : lower.parents) {
      const std::string name = fmt::format("{}-{}", role_at(lower.level), role_at(switches_[parent].level));
      add(graph_.chips() + index, parent, static_cast<std::size_t>(cables), kind_of(name, to_each / cables), to_each);
    }
  }

 private:
  /// `share` is of a cable's rate.
  std::uint16_t kind_of(const std::string& name, double share) {
    constexpr std::size_t most_uplink_kinds = 4096;
    const auto kind = kinds_.try_emplace({name, std::round(share * 1e9)}, static_cast<std::uint16_t>(kinds_.size()));
    if (kinds_.size() > most_uplink_kinds)
      throw InputError("the switches' uplinks are past the limit of {} different rates",
                       format_count(most_uplink_kinds));
    if (kind.second) {
      graph_.kinds.push_back({name, Tier::scale_out, network_.cable, network_.planes});
      graph_.kinds.back().cable.bandwidth = network_.cable.bandwidth * share;
    }
    return kind.first->second;
  }

  void add(Node lower, std::uint32_t upper, std::size_t cables, std::uint16_t kind, double capacity) {
    if (graph_.links.size() + cables > most_graph_links)
      throw InputError("the switches need more links than the limit of {}", format_count(most_graph_links));
    graph_.links.insert(graph_.links.end(), cables, {lower, graph_.chips() + upper, kind});
    down_[upper] += capacity;
  }

  const ScaleOut& network_;
  const std::vector<TreeSwitch>& switches_;
  ImportedGraph& graph_;
  std::vector<double> down_;  // by switch, the capacity of its links downwards, in cables
  std::map<std::pair<std::string, double>, std::uint16_t> kinds_;
};

/// Returns a warning if some leaves have no route between them. Throws an InputError if two such leaves share a domain,
/// since routes would then have to cross it.
std::vector<std::string> check_joined(const std::vector<TreeSwitch>& switches,
                                      const std::vector<std::uint32_t>& leaf_of, std::uint32_t domain_chips) {
  boost::adjacency_list<boost::vecS, boost::vecS, boost::undirectedS> hierarchy(switches.size());
  for (std::size_t index = 0; index < switches.size(); ++index) {
    for (const std::size_t parent : switches[index].parents) boost::add_edge(index, parent, hierarchy);
  }
  std::vector<std::size_t> part_of(switches.size());
  boost::connected_components(hierarchy, part_of.data());
  const auto lack = [&](Chip one, Chip other) -> std::string {
    if (part_of[leaf_of[one]] == part_of[leaf_of[other]]) return "";
    return fmt::format("no switch joins {} and {}", quote(switches[leaf_of[one]].name),
                       quote(switches[leaf_of[other]].name));
  };
  std::vector<std::string> warnings;
  for (Chip chip = 0; chip < leaf_of.size(); ++chip) {
    if (const std::string inside = lack(chip - chip % domain_chips, chip); !inside.empty())
      throw InputError("{}, which serve one domain; add a switch above both", inside);
    if (const std::string across = warnings.empty() ? lack(0, chip) : ""; !across.empty())
      warnings.push_back(across + "; a run fails if their nodes must talk");
  }
  return warnings;
}

/// Routes may pass through the graph's switches, which are the fabric's nodes from `first_switch` on.
std::vector<bool> forwarding_from(Node first_switch, std::size_t nodes) {
  std::vector<bool> forwards(first_switch, false);
  forwards.resize(nodes, true);
  return forwards;
}

}  // namespace

Blueprint on_switch_tree(Blueprint blueprint, const std::vector<TreeSwitch>& switches,
                         const std::vector<std::uint32_t>& leaf_of) {
  auto graph = std::make_shared<ImportedGraph>();
  graph->roles = {{std::string(chip_role), blueprint.chips}};
  for (const TreeSwitch& one : switches) {
    if (graph->roles.back().name != role_at(one.level)) graph->roles.push_back({std::string(role_at(one.level))});
    ++graph->roles.back().count;
  }
  graph->forwards = forwarding_from(blueprint.chips, blueprint.chips + switches.size());
  graph->is_switch_tree = true;
  graph->domain_chips = blueprint.domain_chips;
  graph->warnings = check_joined(switches, leaf_of, blueprint.domain_chips);

  TreeLinks links(blueprint.hardware.scale_out.value(), switches, *graph);
  for (Chip chip = 0; chip < blueprint.chips; ++chip) links.add_nic(chip, leaf_of[chip]);
  for (std::uint32_t index = 0; index < switches.size(); ++index) links.add_uplinks(index);
  blueprint.scale_out.reset();
  blueprint.hardware.graph = std::move(graph);
  return blueprint;
}

bool has_generated_domains(const Hardware& hardware) {
  return hardware.graph && hardware.graph->is_switch_tree && hardware.scale_up;
}

Fabric wire_switch_tree(const Blueprint& blueprint) {
  Wiring wiring(blueprint.chips);
  const ScaleUp& domain = blueprint.hardware.scale_up.value();
  auto scale_up = domain_generator(domain.kind).wire(blueprint, domain, wiring);

  // The domains' switches must follow the chips, so the graph's nodes and kinds move up.
  auto graph = std::make_shared<ImportedGraph>(*blueprint.hardware.graph);
  const auto first_switch = static_cast<Node>(wiring.ports.size());
  const std::size_t first_kind = wiring.kinds.size();
  for (const ImportedGraph::Role& role : std::span(graph->roles).subspan(1))
    wiring.add_switches(role.name, role.count, 1);
  for (const LinkKind& kind : graph->kinds) wiring.add_kind(kind);
  const auto next_port = [&](Node in_graph) {
    const Node node = in_graph < blueprint.chips ? in_graph : in_graph - blueprint.chips + first_switch;
    return Port{node, wiring.ports[node]};
  };
  for (const ImportedGraph::Edge& link : graph->links)
    wiring.connect(next_port(link.one), next_port(link.other), static_cast<std::uint16_t>(first_kind + link.kind));
  graph->forwards = forwarding_from(first_switch, wiring.ports.size());

  Blueprint wired = blueprint;
  wired.hardware.graph = std::move(graph);
  const ScaleOut& network = blueprint.hardware.scale_out.value();
  Fabric fabric(std::move(wired), std::move(wiring), {});
  fabric.set_networks(
      {std::move(scale_up), route_graph(fabric, Tier::scale_out, network.sprays() ? 0 : network.queue_pairs)});
  return fabric;
}

}  // namespace podsim
