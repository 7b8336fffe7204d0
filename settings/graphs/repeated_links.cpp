#include "settings/graphs/repeated_links.h"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "core/names.h"

namespace podsim {
namespace {

/// Calls `visit` with the indices of the links between each pair of nodes that has any, in the order of the file.
template <typename Visit>
void for_each_linked_pair(const std::vector<GraphDraft::Edge>& links, const Visit& visit) {
  const auto ends = [&](std::size_t index) -> std::pair<Node, Node> {
    return std::minmax(links[index].one, links[index].other);
  };
  std::vector<std::size_t> order(links.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, ends);
  for (auto first = order.begin(); first != order.end();) {
    const auto end = std::find_if(first, order.end(), [&](std::size_t index) { return ends(index) != ends(*first); });
    visit(std::span<const std::size_t>(first, end));
    first = end;
  }
}

}  // namespace

void drop_repeated_links(GraphDraft& draft, ParallelLinks parallel) {
  if (parallel == ParallelLinks::declared) return;
  std::vector<GraphDraft::Edge>& links = draft.links;
  std::vector<bool> is_repeated(links.size());
  bool all_mirrored = true;
  bool any_differs = false;
  std::string example;
  for_each_linked_pair(links, [&](std::span<const std::size_t> indices) {
    const GraphDraft::Edge& last = links[indices.back()];
    std::size_t repeats = 0;
    for (const std::size_t index : indices.first(indices.size() - 1)) {
      if (parallel == ParallelLinks::unstated && links[index].one == last.one) continue;
      is_repeated[index] = true;
      ++repeats;
      any_differs |= links[index].bandwidth != last.bandwidth || links[index].latency != last.latency;
    }
    all_mirrored &= 2 * repeats == indices.size();
    if (repeats > 0 && example.empty())
      example = fmt::format("{} and {}", quote(draft.nodes[last.one].id), quote(draft.nodes[last.other].id));
  });
  if (example.empty()) return;
  if (parallel == ParallelLinks::unstated && (!all_mirrored || any_differs)) {
    draft.warnings.push_back(fmt::format(
        "links between {} are listed in both directions, and each counts as a cable that carries both", example));
    return;
  }
  draft.warnings.push_back(fmt::format(
      "{} of its {} links repeat a cable, such as that between {}; each is one cable that carries both directions{}",
      std::count(is_repeated.begin(), is_repeated.end(), true), links.size(), example,
      any_differs ? ", with the rate and latency listed last" : ""));
  std::vector<GraphDraft::Edge> kept;
  for (std::size_t index = 0; index < links.size(); ++index) {
    if (!is_repeated[index]) kept.push_back(std::move(links[index]));
  }
  links = std::move(kept);
}

}  // namespace podsim
