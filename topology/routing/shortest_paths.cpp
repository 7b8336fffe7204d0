#include "topology/routing/shortest_paths.h"

#include <algorithm>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "core/error.h"
#include "core/hash.h"

namespace podsim {
namespace {

constexpr Node no_node = ~Node{0};

}  // namespace

LinkId NextHops::link_of_cable(const Fabric& fabric, std::uint64_t cable) const {
  if (cables == links.size()) return links[cable];
  auto link = links.begin();
  for (; cable >= fabric.kind_of(*link).width; ++link) cable -= fabric.kind_of(*link).width;
  return *link;
}

LinkId NextHops::pick(const Fabric& fabric, Node node, std::uint64_t& entropy) const {
  const std::uint64_t cable = (entropy + node) % cables;
  entropy = (entropy + node) / cables + cable;
  return link_of_cable(fabric, cable);
}

double NextHops::unequal_rate(const Fabric& fabric) const {
  double total = 0;
  bool is_unequal = false;
  for (const LinkId link : links) {
    total += fabric.kind_of(link).nominal().bytes_per_second;
    is_unequal |= fabric.kind_of(link).cable.bandwidth != fabric.kind_of(links.front()).cable.bandwidth;
  }
  return is_unequal ? total : 0;
}

LinkId NextHops::pick_by_rate(const Fabric& fabric, Node node, std::uint64_t& entropy) const {
  const double total = unequal_rate(fabric);
  if (total == 0) return pick(fabric, node, entropy);
  // The fractional parts of multiples of the golden ratio cover [0, 1) evenly, however few of them are taken.
  constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
  double left = static_cast<double>((entropy + node) * golden_ratio) * 0x1p-64 * total;
  entropy = mix(entropy + node) >> 1;
  for (const LinkId link : links) {
    left -= fabric.kind_of(link).nominal().bytes_per_second;
    if (left < 0) return link;
  }
  return links.back();
}

ShortestPaths::ShortestPaths(std::span<const Link> links, std::span<const LinkId> first_link,
                             const std::vector<bool>& usable, std::vector<bool> forwards, Order order)
    : links_(links), forwards_(std::move(forwards)), order_(order), nodes_(first_link.size()) {
  sorted_.reserve(std::count(usable.begin(), usable.end(), true));
  for (Node node = 0; node < forwards_.size(); ++node) {
    for (LinkId link = first_link[node]; link < first_link[node + 1]; ++link) {
      if (usable[link]) sorted_.push_back(link);
    }
    nodes_[node + 1].first = static_cast<std::uint32_t>(sorted_.size());
    const std::span<const LinkId> own = links_from(node);
    if (std::ranges::all_of(own, [&](LinkId link) { return target(link) == target(own[0]); })) forwards_[node] = false;
  }
  sort_links();
  find_islands();
  group_destinations(find_components());
}

/// `enter(from, to)` is called for each link of each node reached. It returns whether the search goes on from `to`.
template <typename Enter>
void ShortestPaths::breadth_first(Node start, bool transit_only, const Enter& enter) const {
  std::vector<Node> queue{start};
  for (std::size_t next = 0; next < queue.size(); ++next) {
    const Node node = queue[next];
    for (const LinkId link : transit_only ? transit_links(node) : links_from(node)) {
      if (enter(node, target(link))) queue.push_back(target(link));
    }
  }
}

void ShortestPaths::sort_links() {
  const auto key = [&](LinkId link) { return std::tuple(!forwards_[target(link)], target(link), link); };
  for (Node node = 0; node < forwards_.size(); ++node) {
    const std::span own(sorted_.begin() + nodes_[node].first, sorted_.begin() + nodes_[node + 1].first);
    if (!std::ranges::is_sorted(own, {}, key)) std::ranges::sort(own, {}, key);
    const auto end = std::ranges::partition_point(own, [&](LinkId link) { return forwards(target(link)); });
    nodes_[node].transit_end = nodes_[node].first + static_cast<std::uint32_t>(end - own.begin());
  }
}

void ShortestPaths::find_islands() {
  for (NodeEntry& entry : nodes_) entry.island = no_node;
  island_sizes_.resize(forwards_.size());
  for (Node node = 0; node < forwards_.size(); ++node) {
    if (island_of(node) == no_node) {
      nodes_[node].island = node;
      breadth_first(node, false, [&](Node, Node to) { return std::exchange(nodes_[to].island, node) == no_node; });
    }
    if (forwards_[node]) nodes_[node].index_in_island = island_sizes_[island_of(node)]++;
  }
}

/// Returns the transit component of each forwarding node, and sets `most_hops_`.
std::vector<Node> ShortestPaths::find_components() {
  std::vector<Node> component_of(forwards_.size(), no_node);
  std::vector<std::uint32_t> depths(forwards_.size());
  for (Node node = 0; node < forwards_.size(); ++node) {
    if (!forwards_[node] || component_of[node] != no_node) continue;
    component_of[node] = node;
    std::uint32_t deepest = 0;
    breadth_first(node, true, [&](Node from, Node to) {
      if (std::exchange(component_of[to], node) != no_node) return false;
      deepest = depths[to] = depths[from] + 1;
      return true;
    });
    // No route is longer than one by way of this node, with a hop into the component and a hop out of it.
    most_hops_ = std::max(most_hops_, 2 * deepest + 2);
  }
  return component_of;
}

void ShortestPaths::group_destinations(const std::vector<Node>& component_of) {
  std::unordered_map<std::uint64_t, std::uint32_t> groups;  // keyed by a hash of the forwarding neighbours
  std::vector<Node> first_members;
  for (Node node = 0; node < forwards_.size(); ++node) {
    // A forwarding node without forwarding neighbours is a transit component by itself, and so a group by itself.
    std::uint64_t key = forwards_[node] && transit_links(node).empty() ? hash(no_node, node) : 0;
    Node previous = no_node;
    for (const LinkId link : transit_links(node)) {
      if (std::exchange(previous, target(link)) != target(link)) key = mix(key ^ target(link));
    }
    const auto group = groups.try_emplace(key, static_cast<std::uint32_t>(groups.size()));
    if (group.second) first_members.push_back(node);
    nodes_[node].search = group.first->second;
  }
  searches_ = std::vector<Search>(groups.size());
  for (const Node node : first_members) {
    std::vector<Node>& components = searches_[nodes_[node].search].components;
    if (forwards_[node]) {
      components.push_back(component_of[node]);
      continue;
    }
    for (const LinkId link : transit_links(node)) components.push_back(component_of[target(link)]);
    std::ranges::sort(components);
    components.erase(std::ranges::unique(components).begin(), components.end());
  }
}

bool ShortestPaths::share_a_component(Node one, Node other) const {
  return std::ranges::any_of(
      components_of(one), [&](Node component) { return std::ranges::binary_search(components_of(other), component); });
}

void ShortestPaths::search_from(Node destination) const {
  const Search& search = searches_[nodes_[destination].search];
  std::call_once(search.once, [&] {
    Distances distances(island_sizes_[island_of(destination)], unreached);
    // The search comes back to a destination that forwards and gives it 2, which is right for the rest of its group.
    breadth_first(destination, true, [&](Node from, Node to) {
      std::uint16_t& distance = distances[index_in_island(to)];
      if (distance != unreached) return false;
      distance = static_cast<std::uint16_t>(from == destination ? 1 : distances[index_in_island(from)] + 1);
      return distance != unreached;
    });
    search.distances = std::move(distances);
    search.is_done.store(true, std::memory_order_release);
  });
}

void ShortestPaths::refuse_long_route() {
  throw RunError("a route is past the limit of {} hops", format_count(unreached - 1));
}

Bytes ShortestPaths::memory(std::uint32_t destinations) const {
  Bytes total;
  std::vector<bool> counted(searches_.size());
  for (Node node = 0; node < destinations; ++node) {
    if (!forwards_[node] && !transit_links(node).empty()) {
      if (counted[nodes_[node].search]) continue;
      counted[nodes_[node].search] = true;
    }
    total.count += sizeof(Distances::value_type) * island_sizes_[island_of(node)];
  }
  return total;
}

}  // namespace podsim
