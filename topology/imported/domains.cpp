#include "topology/imported/domains.h"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <set>

#include "core/error.h"
#include "core/names.h"
#include "topology/routing/shortest_paths.h"

namespace podsim {
namespace {

using Pair = std::pair<Chip, Chip>;

/// The links of one tier of a draft, or of both, node by node as the router takes them. Only their targets are set.
struct DraftLinks {
  std::vector<Link> links;
  std::vector<LinkId> first_link;

  DraftLinks(const GraphDraft& draft, std::optional<Tier> tier) : first_link(draft.nodes.size() + 1) {
    auto in_tier =
        draft.links | std::views::filter([tier](const GraphDraft::Edge& link) { return !tier || link.tier == *tier; });
    for (const GraphDraft::Edge& link : in_tier) {
      ++first_link[link.one];
      ++first_link[link.other];
    }
    // Each entry starts at the end of its node's links, and moves back to their start as they are filled in.
    std::partial_sum(first_link.begin(), first_link.end(), first_link.begin());
    links.resize(first_link.back());
    for (const GraphDraft::Edge& link : in_tier) {
      links[--first_link[link.one]].target = link.other;
      links[--first_link[link.other]].target = link.one;
    }
  }
};

/// Throws an InputError if the routes could take too much memory.
ShortestPaths paths_over(const DraftLinks& tier, const ImportedGraph& graph) {
  ShortestPaths paths(tier.links, tier.first_link, std::vector(tier.links.size(), true), graph.forwards,
                      ShortestPaths::Order::by_neighbour);
  constexpr Bytes most_memory{2ULL << 30};
  if (const Bytes memory = paths.memory(graph.chips()); memory > most_memory) {
    throw InputError("its routes could take {:.1f} GiB, past the limit of {}; use fewer nodes that forward",
                     memory.real() * 0x1p-30, format_bytes(most_memory));
  }
  return paths;
}

/// Returns two chips of [first, end) that are in different runs of `run` chips and have no route, if there are any.
std::optional<Pair> pair_without_route(const ShortestPaths& paths, Chip first, Chip end, std::uint32_t run) {
  std::set<std::vector<Node>> reach_all;  // sets of transit components known to reach every chip; they keep this linear
  for (Chip chip = first; chip < end; ++chip) {
    if (reach_all.contains(paths.components_of(chip))) continue;
    bool by_components = true;
    for (Chip other = first; other < end; ++other) {
      if (paths.share_a_component(chip, other)) continue;
      by_components = false;
      if (chip / run != other / run && paths.links_between(chip, other).empty()) return Pair(chip, other);
    }
    if (by_components) reach_all.insert(paths.components_of(chip));
  }
  return std::nullopt;
}

/// Returns the chips in each domain, or else 0 and the reason why the scale-up links make no domains.
std::pair<std::uint32_t, std::string> find_domains(const GraphDraft& draft, const ImportedGraph& graph) {
  const DraftLinks scale_up(draft, Tier::scale_up);
  const ShortestPaths inside = paths_over(scale_up, graph);
  std::uint32_t run = 1;
  while (run < graph.chips() && inside.island_of(run) == 0) ++run;
  for (Chip chip = 0; chip < graph.chips(); ++chip) {
    if (inside.island_of(chip) != chip - chip % run)
      return {0, fmt::format("its domains are not equal runs of consecutive chips, from chip{} on", chip)};
  }
  for (Chip first = 0; first < graph.chips(); first += run) {
    if (const auto pair = pair_without_route(inside, first, std::min(first + run, graph.chips()), 1))
      return {0, fmt::format("no scale-up route joins chip{} and chip{}", pair->first, pair->second)};
  }
  return {run, ""};
}

/// Returns a warning about two chips that have no route if all links count as one network, or nothing if all have one.
std::optional<std::string> lack_of_route(const GraphDraft& draft, const ImportedGraph& graph) {
  const DraftLinks links(draft, std::nullopt);
  const ShortestPaths paths = paths_over(links, graph);
  const auto pair = pair_without_route(paths, 0, graph.chips(), 1);
  if (!pair) return std::nullopt;
  const auto describe = [&](Chip chip) {
    const std::string name = graph.node_name(chip);
    return draft.nodes[chip].id == name ? name : fmt::format("{} (node {})", name, quote(draft.nodes[chip].id));
  };
  const bool joined = paths.island_of(pair->first) == paths.island_of(pair->second);
  return fmt::format(
      "{} has no route to {}, since {}; a run fails if such a pair must talk", describe(pair->first),
      describe(pair->second),
      joined ? "every path between them passes through a chip that does not forward" : "the graph is disconnected");
}

/// Gives the graph domains of `run` chips. Returns the reason if it is better taken as one network, and otherwise "".
std::string adopt_domains(const GraphDraft& draft, std::uint32_t run, ImportedGraph& graph) {
  const DraftLinks scale_out(draft, Tier::scale_out);
  const auto pair =
      run == graph.chips() ? std::nullopt : pair_without_route(paths_over(scale_out, graph), 0, graph.chips(), run);
  if (pair) {
    std::string lack = fmt::format("no scale-out route joins chip{} and chip{}", pair->first, pair->second);
    if (!lack_of_route(draft, graph)) return lack;
    const DraftLinks scale_up(draft, Tier::scale_up);
    graph.relay_hops = 2 * paths_over(scale_up, graph).most_hops();
    graph.warnings.push_back(lack + ", so such a pair talks by way of other chips of its domains, where any have one");
  }
  graph.domain_chips = run;
  return "";
}

}  // namespace

void settle_domains(GraphDraft& draft, ImportedGraph& graph) {
  if (std::ranges::count(draft.links, Tier::scale_up, &GraphDraft::Edge::tier) > 0) {
    const auto domains = find_domains(draft, graph);
    const std::string reason = domains.first == 0 ? domains.second : adopt_domains(draft, domains.first, graph);
    if (reason.empty()) return;
    graph.warnings.push_back(fmt::format("{}, so all its links count as one scale-out network", reason));
    for (GraphDraft::Edge& link : draft.links) link.tier = Tier::scale_out;
  }
  if (auto lack = lack_of_route(draft, graph)) graph.warnings.push_back(std::move(*lack));
}

}  // namespace podsim
