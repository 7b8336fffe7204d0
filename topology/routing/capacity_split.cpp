#include "topology/routing/capacity_split.h"

#include <algorithm>
#include <limits>

namespace podsim {

CapacitySplit::CapacitySplit(const ShortestPaths& paths, const Fabric& fabric, std::span<const Node> sources,
                             Node destination)
    : fabric_(fabric), sources_(sources.size()), stops_{{destination}} {
  for (const Node source : sources) stops_.push_back({source});
  find_stops(paths);
  sort_stops();
  for (auto stop = order_.rbegin(); stop != order_.rend(); ++stop) weigh(stops_[*stop]);
}

void CapacitySplit::find_stops(const ShortestPaths& paths) {
  constexpr std::uint32_t absent = ~0U;
  std::vector<std::uint32_t> stop_of(fabric_.nodes(), absent);
  for (std::uint32_t index = 0; index < stops_.size(); ++index) stop_of[stops_[index].node] = index;
  for (std::uint32_t index = 1; index < stops_.size(); ++index) {
    stops_[index].first_hop = static_cast<std::uint32_t>(hops_.size());
    paths.for_each_next_hop(stops_[index].node, stops_[0].node, [&](LinkId link) {
      std::uint32_t& to = stop_of[fabric_.link(link).target];
      if (to == absent) {
        to = static_cast<std::uint32_t>(stops_.size());
        stops_.push_back({fabric_.link(link).target});
      }
      ++stops_[to].inputs;
      hops_.push_back({link, to});
    });
    stops_[index].end_hop = static_cast<std::uint32_t>(hops_.size());
  }
}

/// Kahn's topological sort, which counts each stop's `inputs` down to 0.
void CapacitySplit::sort_stops() {
  for (std::uint32_t source = 1; source <= sources_; ++source) {
    if (stops_[source].inputs == 0) order_.push_back(source);
  }
  for (std::size_t next = 0; next < order_.size(); ++next) {
    const Stop& stop = stops_[order_[next]];
    for (std::uint32_t hop = stop.first_hop; hop < stop.end_hop; ++hop) {
      if (--stops_[hops_[hop].to].inputs == 0 && hops_[hop].to != 0) order_.push_back(hops_[hop].to);
    }
  }
}

/// Sets the stop's share left and the shares of its hops. The hops to one neighbour are consecutive.
void CapacitySplit::weigh(Stop& stop) {
  const std::span hops(hops_.begin() + stop.first_hop, hops_.begin() + stop.end_hop);
  double all_healthy = 0;
  double all_carried = 0;
  for (auto first = hops.begin(), last = first; first != hops.end(); first = last) {
    double healthy = 0;
    double live = 0;
    for (; last != hops.end() && last->to == first->to; ++last) {
      const double rate = fabric_.kind_of(last->link).nominal().bytes_per_second;
      last->share = rate * fabric_.capacity(last->link);
      healthy += rate;
      live += last->share;
    }
    const double carried = std::min(live, healthy * stops_[first->to].share_left);
    for (auto hop = first; hop != last && live > 0; ++hop) hop->share *= carried / live;
    all_healthy += healthy;
    all_carried += carried;
  }
  stop.share_left = all_carried / all_healthy;
  if (all_carried == 0) return;
  for (Hop& hop : hops) hop.share /= all_carried;
}

Path CapacitySplit::send(const std::function<void(LinkId, double)>& on_link) const {
  std::vector<double> connections(stops_.size());
  std::fill_n(connections.begin() + 1, sources_, 1);
  std::vector<Path> longest(stops_.size());
  for (const std::uint32_t index : order_) {
    for (const Hop& hop : std::span(hops_.begin() + stops_[index].first_hop, hops_.begin() + stops_[index].end_hop)) {
      const double share = connections[index] * hop.share;
      if (share == 0) continue;
      on_link(hop.link, share);
      connections[hop.to] += share;
      longest[hop.to] = longer_of(
          longest[hop.to], {longest[index].latency + fabric_.kind_of(hop.link).cable.latency, longest[index].hops + 1});
    }
  }
  return {longest[0].latency, longest[0].hops, {std::numeric_limits<double>::infinity()}};
}

}  // namespace podsim
