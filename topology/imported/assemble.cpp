#include "topology/imported/assemble.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "core/error.h"
#include "core/names.h"
#include "topology/imported/bridges.h"
#include "topology/imported/domains.h"

namespace podsim {
namespace {

// The flow engine keeps a figure for each kind of link in each running stage.
constexpr std::size_t most_kinds = 4096;
constexpr std::size_t most_roles = 64;
constexpr std::size_t most_named_bridges = 8;

/// Renumbers the draft's nodes role by role, chips first, and returns the roles.
std::vector<ImportedGraph::Role> sort_by_role(GraphDraft& draft) {
  std::vector<ImportedGraph::Role> roles{{std::string(chip_role)}};
  std::vector<std::vector<std::uint32_t>> members(1);
  for (std::uint32_t index = 0; index < draft.nodes.size(); ++index) {
    const std::string& name = draft.nodes[index].role;
    const auto role =
        static_cast<std::size_t>(std::ranges::find(roles, name, &ImportedGraph::Role::name) - roles.begin());
    if (role == most_roles) throw InputError("the role {} is past the limit of {} roles", quote(name), most_roles);
    if (role == roles.size()) {
      roles.push_back({name});
      members.emplace_back();
    }
    ++roles[role].count;
    members[role].push_back(index);
  }
  std::vector<GraphDraft::Vertex> sorted;
  std::vector<Node> numbers(draft.nodes.size());
  for (const std::vector<std::uint32_t>& of_role : members) {
    for (const std::uint32_t index : of_role) {
      numbers[index] = static_cast<Node>(sorted.size());
      sorted.push_back(std::move(draft.nodes[index]));
    }
  }
  draft.nodes = std::move(sorted);
  for (GraphDraft::Edge& link : draft.links)
    std::tie(link.one, link.other) = std::minmax(numbers[link.one], numbers[link.other]);
  return roles;
}

std::vector<bool> forwarding_nodes(const GraphDraft& draft, std::uint32_t chips) {
  std::vector<bool> forwards(draft.nodes.size());
  for (const GraphDraft::Edge& link : draft.links) {
    if (link.other < chips) forwards[link.one] = forwards[link.other] = true;
  }
  for (Node node = 0; node < forwards.size(); ++node)
    forwards[node] = node >= chips || draft.nodes[node].forwards.value_or(static_cast<bool>(forwards[node]));
  return forwards;
}

/// Merges equal cables between two nodes of a domain into one link, and returns the number of cables in each link.
std::vector<std::uint32_t> merge_stripes(std::vector<GraphDraft::Edge>& links) {
  std::map<std::tuple<Node, Node, double, Time, std::string>, std::size_t> firsts;
  std::vector<GraphDraft::Edge> merged;
  std::vector<std::uint32_t> widths;
  for (GraphDraft::Edge& link : links) {
    if (link.tier == Tier::scale_up) {
      const auto first = firsts.try_emplace(
          {link.one, link.other, link.bandwidth.bytes_per_second, link.latency, link.kind}, merged.size());
      // The packet engine multiplies a link's credits by its width.
      constexpr std::uint32_t widest = 1024;
      if (!first.second && widths[first.first->second] < widest) {
        ++widths[first.first->second];
        continue;
      }
      first.first->second = merged.size();
    }
    merged.push_back(std::move(link));
    widths.push_back(1);
  }
  links = std::move(merged);
  return widths;
}

/// Links that the file gives no kind are called after their ends' roles. A name with several rates gets the rate added.
void complete_kind_names(GraphDraft& draft) {
  std::map<std::string, std::set<double>> rates;
  for (GraphDraft::Edge& link : draft.links) {
    if (link.kind.empty()) link.kind = fmt::format("{}-{}", draft.nodes[link.one].role, draft.nodes[link.other].role);
    rates[link.kind].insert(link.bandwidth.bytes_per_second);
  }
  for (GraphDraft::Edge& link : draft.links) {
    if (rates[link.kind].size() > 1) link.kind += fmt::format(" {:g} GB/s", link.bandwidth.gigabytes_per_second());
  }
}

/// Fills in the graph's links and kinds. Each of the `bridges` gets a kind to itself.
void add_links(const GraphDraft& draft, const std::vector<std::uint32_t>& widths, const std::set<std::size_t>& bridges,
               ImportedGraph& graph) {
  std::map<std::tuple<std::string_view, Tier, double, Time, std::uint32_t, std::size_t>, std::size_t> kinds;
  for (std::size_t index = 0; index < draft.links.size(); ++index) {
    const GraphDraft::Edge& link = draft.links[index];
    const auto kind = kinds.try_emplace({link.kind, link.tier, link.bandwidth.bytes_per_second, link.latency,
                                         widths[index], bridges.contains(index) ? index + 1 : 0},
                                        kinds.size());
    if (kinds.size() > most_kinds) {
      throw InputError("the links are past the limit of {} combinations of kind, rate and latency; round them",
                       format_count(most_kinds));
    }
    if (kind.second) graph.kinds.push_back({link.kind, link.tier, {link.bandwidth, link.latency}, widths[index]});
    graph.links.push_back({link.one, link.other, static_cast<std::uint16_t>(kind.first->second)});
  }
}

/// Names the kind of a link that is like no other as a fault would name the link, so that a bottleneck names the link
/// itself. A kind whose name is empty is named in the same way.
void name_lone_links(ImportedGraph& graph) {
  std::map<std::tuple<std::string, double, Time>, std::uint32_t> alike;
  std::vector<std::uint32_t> uses(graph.kinds.size());
  for (const ImportedGraph::Edge& link : graph.links) ++uses[link.kind];
  const auto likeness = [&](std::size_t kind) {
    const LinkKind& own = graph.kinds[kind];
    return std::tuple(own.name, own.cable.bandwidth.bytes_per_second, own.cable.latency);
  };
  for (std::size_t kind = 0; kind < uses.size(); ++kind) alike[likeness(kind)] += uses[kind];
  std::map<std::pair<Node, Node>, std::vector<std::uint16_t>> lone_ends;  // the kinds of all links between them
  for (const ImportedGraph::Edge& link : graph.links) {
    if (graph.kinds[link.kind].name.empty() || (uses[link.kind] == 1 && alike[likeness(link.kind)] == 1)) {
      graph.kinds[link.kind].name.clear();
      lone_ends[{link.one, link.other}];
    }
  }
  for (const ImportedGraph::Edge& link : graph.links) {
    if (const auto found = lone_ends.find({link.one, link.other}); found != lone_ends.end())
      found->second.push_back(link.kind);
  }
  for (const auto& ends : lone_ends) {
    for (std::size_t index = 0; index < ends.second.size(); ++index) {
      std::string& name = graph.kinds[ends.second[index]].name;
      if (!name.empty()) continue;
      name = fmt::format("{}-{}", graph.node_name(ends.first.first), graph.node_name(ends.first.second));
      if (ends.second.size() > 1) name += fmt::format(".{}", index);
    }
  }
}

/// Warns if the file calls a node by a name such as chip3 that faults and results use for another node.
void warn_of_renaming(const GraphDraft& draft, ImportedGraph& graph) {
  for (Node node = 0; node < graph.nodes(); ++node) {
    const GraphDraft::Vertex& in_file = draft.nodes[node];
    const bool looks_ours = in_file.id.size() > in_file.role.size() && in_file.id.starts_with(in_file.role) &&
                            in_file.id.find_first_not_of("0123456789", in_file.role.size()) == std::string::npos;
    if (!looks_ours || in_file.id == graph.node_name(node)) continue;
    graph.warnings.push_back(
        fmt::format("the node {} is called {} here, since the nodes of each role are numbered from 0 without gaps",
                    quote(in_file.id), graph.node_name(node)));
    return;
  }
}

}  // namespace

ImportedGraph assemble_graph(GraphDraft draft) {
  ImportedGraph graph{.roles = sort_by_role(draft), .warnings = std::move(draft.warnings)};
  if (graph.chips() == 0) throw InputError("has no chips; at least one node must be an endpoint, with the role 'chip'");
  graph.forwards = forwarding_nodes(draft, graph.chips());
  warn_of_renaming(draft, graph);
  settle_domains(draft, graph);

  const std::vector<std::uint32_t> widths = merge_stripes(draft.links);
  complete_kind_names(draft);
  std::set<std::size_t> bridges;
  for (TightBridge& bridge : tightest_bridges(draft, widths, graph.chips(), most_named_bridges)) {
    bridges.insert(bridge.link);
    graph.behind_bridges.push_back(std::move(bridge.behind));
  }
  add_links(draft, widths, bridges, graph);
  for (const std::size_t link : bridges) graph.kinds[graph.links[link].kind].name.clear();
  name_lone_links(graph);
  return graph;
}

}  // namespace podsim
