#include "topology/imported/bridges.h"

#include <algorithm>
#include <numeric>

#include "topology/graph_search.h"

namespace podsim {

std::vector<TightBridge> tightest_bridges(const GraphDraft& draft, const std::vector<std::uint32_t>& widths,
                                          std::uint32_t chips, std::size_t most) {
  std::vector<std::pair<Node, Node>> edges;
  edges.reserve(draft.links.size());
  for (const GraphDraft::Edge& link : draft.links) edges.emplace_back(link.one, link.other);
  Bridges bridges = find_bridges(static_cast<std::uint32_t>(draft.nodes.size()), edges);

  std::vector<std::uint32_t> chips_before(draft.nodes.size() + 1);  // indexed by preorder number
  for (Chip chip = 0; chip < chips; ++chip) {
    // The search does not reach the chips that are disconnected from chip0.
    if (bridges.preorder[chip] < draft.nodes.size()) ++chips_before[bridges.preorder[chip] + 1];
  }
  std::partial_sum(chips_before.begin(), chips_before.end(), chips_before.begin());
  const auto chips_behind = [&](const Bridges::Bridge& one) { return chips_before[one.end] - chips_before[one.first]; };

  std::erase_if(bridges.found, [&](const auto& one) { return chips_behind(one) < 2 || chips - chips_behind(one) < 2; });
  std::ranges::sort(bridges.found, {}, [&](const Bridges::Bridge& one) {
    const double rate = draft.links[one.edge].bandwidth.bytes_per_second * widths[one.edge];
    return std::pair(-static_cast<double>(chips_behind(one)) * (chips - chips_behind(one)) / rate, one.far_end);
  });

  std::vector<TightBridge> tightest;
  for (const Bridges::Bridge& one : std::span(bridges.found).first(std::min(bridges.found.size(), most))) {
    std::vector<bool>& behind = tightest.emplace_back(TightBridge{one.edge, std::vector<bool>(chips)}).behind;
    for (Chip chip = 0; chip < chips; ++chip)
      behind[chip] = bridges.preorder[chip] >= one.first && bridges.preorder[chip] < one.end;
  }
  return tightest;
}

}  // namespace podsim
