#include "topology/imported/domains.h"

#include <algorithm>
#include <set>

#include "core/error.h"
#include "core/names.h"
#include "topology/routing/route_search.h"

namespace podsim {
namespace {

using Pair = std::pair<Chip, Chip>;

RouteSearch search_of(const GraphDraft& draft, const ImportedGraph& graph, Tier tier) {
  std::vector<Arc> arcs;
  for (const GraphDraft::Edge& link : draft.links) {
    if (link.tier == tier) arcs.insert(arcs.end(), {{link.one, link.other}, {link.other, link.one}});
  }
  RouteSearch search(graph.forwards, graph.chips(), std::move(arcs));
  constexpr Bytes most_memory{2ULL << 30};
  if (search.memory() > most_memory) {
    throw InputError("its routes could take {:.1f} GiB, past the limit of {}; use fewer nodes that forward",
                     search.memory().real() * 0x1p-30, format_bytes(most_memory));
  }
  return search;
}

/// Two chips of [first, end) that are in different runs of `run` chips and have no route.
std::optional<Pair> pair_cut_apart(const RouteSearch& search, Chip first, Chip end, std::uint32_t run) {
  std::set<std::vector<Node>> reach_all;  // chips are mostly alike, which keeps this linear
  for (Chip chip = first; chip < end; ++chip) {
    if (reach_all.contains(search.parts_of(chip))) continue;
    bool by_parts = true;
    for (Chip other = first; other < end; ++other) {
      if (search.share_a_part(chip, other)) continue;
      by_parts = false;
      if (chip / run != other / run && search.between(chip, other).empty()) return Pair(chip, other);
    }
    if (by_parts) reach_all.insert(search.parts_of(chip));
  }
  return std::nullopt;
}

/// The chips in each, or else why there are none.
std::pair<std::uint32_t, std::string> find_domains(const GraphDraft& draft, const ImportedGraph& graph) {
  const RouteSearch inside = search_of(draft, graph, Tier::scale_up);
  std::uint32_t run = 1;
  while (run < graph.chips() && inside.island_of(run) == 0) ++run;
  for (Chip chip = 0; chip < graph.chips(); ++chip) {
    if (inside.island_of(chip) != chip - chip % run)
      return {0, fmt::format("its domains are not equal runs of consecutive chips, from chip{} on", chip)};
  }
  for (Chip first = 0; first < graph.chips(); first += run) {
    if (const auto pair = pair_cut_apart(inside, first, std::min(first + run, graph.chips()), 1))
      return {0, fmt::format("no scale-up route joins chip{} and chip{}", pair->first, pair->second)};
  }
  if (run == graph.chips()) return {run, ""};
  if (const auto pair = pair_cut_apart(search_of(draft, graph, Tier::scale_out), 0, graph.chips(), run))
    return {0, fmt::format("no scale-out route joins chip{} and chip{}", pair->first, pair->second)};
  return {run, ""};
}

}  // namespace

void settle_domains(GraphDraft& draft, ImportedGraph& graph) {
  if (std::ranges::count(draft.links, Tier::scale_up, &GraphDraft::Edge::tier) > 0) {
    const auto domains = find_domains(draft, graph);
    if (domains.first != 0) {
      graph.domain_chips = domains.first;
      return;
    }
    graph.warnings.push_back(fmt::format("{}, so all its links count as one scale-out network", domains.second));
    for (GraphDraft::Edge& link : draft.links) link.tier = Tier::scale_out;
  }
  const RouteSearch search = search_of(draft, graph, Tier::scale_out);
  const auto pair = pair_cut_apart(search, 0, graph.chips(), 1);
  if (!pair) return;
  const auto describe = [&](Chip chip) {
    const std::string name = graph.node_name(chip);
    return draft.nodes[chip].id == name ? name : fmt::format("{} (node {})", name, quote(draft.nodes[chip].id));
  };
  const bool joined = search.island_of(pair->first) == search.island_of(pair->second);
  throw InputError(
      "{} has no route to {}, since {}; every chip must reach every other", describe(pair->first),
      describe(pair->second),
      joined ? "every path between them passes through a chip that does not forward" : "the graph is disconnected");
}

}  // namespace podsim
