#include "topology/imported/bridges.h"

#include <algorithm>
#include <functional>

namespace podsim {
namespace {

struct Visit {
  std::vector<std::size_t> untried;  // links
  std::size_t entered_by = 0;
  std::uint32_t first = 0;     // its place in the order of visits, from 1
  std::uint32_t last = 0;      // the last place in its subtree
  std::uint32_t earliest = 0;  // that a link from its subtree leads back to
  std::uint32_t chips = 0;     // in its subtree
};

std::vector<Visit> search(const GraphDraft& draft, std::uint32_t chips) {
  std::vector<Visit> visits(draft.nodes.size());
  for (std::size_t link = 0; link < draft.links.size(); ++link) {
    visits[draft.links[link].one].untried.push_back(link);
    visits[draft.links[link].other].untried.push_back(link);
  }
  std::vector<Node> path;
  std::uint32_t places = 0;
  const auto enter = [&](Node node, std::size_t link) {
    visits[node].entered_by = link;
    visits[node].first = visits[node].earliest = ++places;
    visits[node].chips = node < chips ? 1 : 0;
    path.push_back(node);
  };
  for (enter(0, draft.links.size()); !path.empty();) {
    Visit& visit = visits[path.back()];
    if (visit.untried.empty()) {
      visit.last = places;
      path.pop_back();
      if (path.empty()) break;
      visits[path.back()].earliest = std::min(visits[path.back()].earliest, visit.earliest);
      visits[path.back()].chips += visit.chips;
      continue;
    }
    const std::size_t link = visit.untried.back();
    visit.untried.pop_back();
    const Node next = draft.links[link].one + draft.links[link].other - path.back();
    if (visits[next].first == 0) {
      enter(next, link);
    } else if (link != visit.entered_by) {
      visit.earliest = std::min(visit.earliest, visits[next].first);
    }
  }
  return visits;
}

}  // namespace

std::vector<Bridge> tightest_bridges(const GraphDraft& draft, const std::vector<std::uint32_t>& widths,
                                     std::uint32_t chips, std::size_t most) {
  const std::vector<Visit> visits = search(draft, chips);
  std::vector<std::pair<double, Node>> found;
  for (Node node = 0; node < visits.size(); ++node) {
    const Visit& visit = visits[node];
    if (visit.earliest != visit.first || visit.chips < 2 || chips - visit.chips < 2) continue;
    const double rate = draft.links[visit.entered_by].bandwidth.bytes_per_second * widths[visit.entered_by];
    found.emplace_back(static_cast<double>(visit.chips) * (chips - visit.chips) / rate, node);
  }
  std::ranges::stable_sort(found, std::greater(), &std::pair<double, Node>::first);
  found.resize(std::min(found.size(), most));

  std::vector<Bridge> bridges;
  for (const auto& one : found) {
    const Visit& top = visits[one.second];
    Bridge& bridge = bridges.emplace_back(Bridge{top.entered_by, std::vector<bool>(chips)});
    for (Chip chip = 0; chip < chips; ++chip)
      bridge.behind[chip] = visits[chip].first >= top.first && visits[chip].first <= top.last;
  }
  return bridges;
}

}  // namespace podsim
