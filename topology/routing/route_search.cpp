#include "topology/routing/route_search.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>
#include <utility>

#include "core/error.h"

namespace podsim {
namespace {

constexpr Node no_node = ~Node{0};

/// Breadth first. `enter(arc)` says whether an arc leads somewhere new, and notes that it has.
template <typename Arcs, typename Enter>
std::vector<Node> spread_from(std::vector<Node> reached, const Arcs& arcs, const Enter& enter) {
  for (std::size_t next = 0; next < reached.size(); ++next) {
    for (const Arc& arc : arcs.from(reached[next])) {
      if (enter(arc)) reached.push_back(arc.to);
    }
  }
  return reached;
}

void sort_uniquely(std::vector<Node>& nodes) {
  std::ranges::sort(nodes);
  nodes.erase(std::ranges::unique(nodes).begin(), nodes.end());
}

}  // namespace

RouteSearch::Arcs::Arcs(std::vector<Arc> arcs, std::size_t nodes) : sorted(std::move(arcs)), firsts(nodes + 1) {
  std::ranges::sort(sorted, {}, [](const Arc& arc) { return std::tuple(arc.from, arc.to, arc.link); });
  for (const Arc& arc : sorted) ++firsts[arc.from + 1];
  std::partial_sum(firsts.begin(), firsts.end(), firsts.begin());
}

RouteSearch::RouteSearch(std::vector<bool> forwards, std::uint32_t chips, std::vector<Arc> arcs)
    : forwards_(std::move(forwards)), all_(std::move(arcs), forwards_.size()) {
  for (Node node = 0; node < forwards_.size(); ++node) {
    // No shortest path passes through a dead end.
    if (const auto own = all_.from(node); own.empty() || own.front().to == own.back().to) forwards_[node] = false;
  }
  std::vector<Arc> onward;
  std::ranges::copy_if(all_.sorted, std::back_inserter(onward), [&](const Arc& arc) { return forwards_[arc.to]; });
  onward_ = {std::move(onward), forwards_.size()};
  find_islands();
  find_goals(chips, find_parts());
}

void RouteSearch::find_islands() {
  islands_.assign(forwards_.size(), no_node);
  places_.resize(forwards_.size());
  island_places_.resize(forwards_.size());
  for (Node node = 0; node < forwards_.size(); ++node) {
    if (islands_[node] == no_node) {
      islands_[node] = node;
      spread_from({node}, all_, [&](const Arc& arc) { return std::exchange(islands_[arc.to], node) == no_node; });
    }
    if (forwards_[node]) places_[node] = island_places_[islands_[node]]++;
  }
}

/// By forwarding node, the lowest of its part.
std::vector<Node> RouteSearch::find_parts() {
  std::vector<Node> parts(forwards_.size(), no_node);
  std::vector<std::uint32_t> depths(forwards_.size());
  for (Node node = 0; node < forwards_.size(); ++node) {
    if (!forwards_[node] || parts[node] != no_node) continue;
    parts[node] = node;
    const std::vector<Node> part = spread_from({node}, onward_, [&](const Arc& arc) {
      if (std::exchange(parts[arc.to], node) != no_node) return false;
      depths[arc.to] = depths[arc.from] + 1;
      return true;
    });
    // By way of this node, with a hop into the part and one out of it.
    most_hops_ = std::max(most_hops_, 2 * depths[part.back()] + 2);
  }
  return parts;
}

void RouteSearch::find_goals(std::uint32_t chips, const std::vector<Node>& parts) {
  std::map<std::pair<Node, std::vector<Node>>, std::uint32_t> known;
  for (Chip chip = 0; chip < chips; ++chip) {
    std::vector<Node> neighbours;
    for (const Arc& arc : onward_.from(chip)) neighbours.push_back(arc.to);
    sort_uniquely(neighbours);
    const Node owner = forwards_[chip] || neighbours.empty() ? chip : no_node;
    goal_of_.push_back(
        known.try_emplace({owner, std::move(neighbours)}, static_cast<std::uint32_t>(known.size())).first->second);
  }
  goals_ = std::vector<Goal>(known.size());
  for (Chip chip = 0; chip < chips; ++chip) goals_[goal_of_[chip]].chip = chip;
  for (Goal& goal : goals_) {
    if (forwards_[goal.chip]) goal.parts.push_back(parts[goal.chip]);
    for (const Arc& arc : onward_.from(goal.chip)) goal.parts.push_back(parts[arc.to]);
    sort_uniquely(goal.parts);
  }
}

bool RouteSearch::share_a_part(Chip one, Chip other) const {
  return std::ranges::any_of(parts_of(one),
                             [&](Node part) { return std::ranges::binary_search(parts_of(other), part); });
}

std::span<const Arc> RouteSearch::between(Node from, Node to) const {
  const auto found = std::ranges::equal_range(all_.from(from), to, {}, &Arc::to);
  return {found.begin(), found.end()};
}

const RouteSearch::Distances& RouteSearch::towards(Chip goal) const {
  const Goal& found = goals_[goal_of_[goal]];
  std::call_once(found.searched, [&] {
    Distances distances(island_places_[islands_[goal]], unreached);
    if (forwards_[goal]) distances[places_[goal]] = 0;
    spread_from({goal}, onward_, [&](const Arc& arc) {
      std::uint16_t& distance = distances[places_[arc.to]];
      if (distance != unreached) return false;
      distance = static_cast<std::uint16_t>(arc.from == goal ? 1 : distances[places_[arc.from]] + 1);
      return distance != unreached;
    });
    found.distances = std::move(distances);
  });
  return found.distances;
}

std::uint16_t RouteSearch::nearest_from(Node node, const Distances& distances) const {
  std::uint16_t nearest = unreached;
  if (!forwards_[node]) {
    for (const Arc& arc : onward_.from(node)) nearest = std::min(nearest, distances[places_[arc.to]]);
  } else if (distances[places_[node]] != unreached) {
    nearest = static_cast<std::uint16_t>(distances[places_[node]] - 1);
  }
  if (nearest == unreached) throw RunError("a route is past the limit of {} hops", format_count(unreached - 1));
  return nearest;
}

Bytes RouteSearch::memory() const {
  Bytes total;
  for (const Goal& goal : goals_) total.count += sizeof(std::uint16_t) * island_places_[islands_[goal.chip]];
  return total;
}

}  // namespace podsim
