#include "topology/routing/leaf_exchange.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "topology/routing/even_split.h"

namespace podsim {
namespace {

/// A leaf, and the longest latency of a chip's links to it.
using LastHop = std::pair<Node, Time>;

std::optional<LastHop> last_hop_to(const ShortestPaths& paths, const Fabric& fabric, Chip chip) {
  const std::span<const LinkId> links = paths.links_from(chip);
  if (links.empty()) return std::nullopt;
  LastHop hop{fabric.link(links.front()).target, {}};
  if (hop.first < fabric.chips() || !paths.forwards(hop.first)) return std::nullopt;
  for (const LinkId link : links) {
    if (fabric.link(link).target != hop.first) return std::nullopt;
    hop.second = std::max(hop.second, fabric.kind_of(link).cable.latency);
  }
  return hop;
}

/// Returns how many of the sorted `chips` are in other domains than `chip`.
double chips_outside_domain(const Fabric& fabric, std::span<const Chip> chips, Chip chip) {
  const Chip first = chip - chip % fabric.blueprint().domain_chips;
  const auto inside =
      std::ranges::lower_bound(chips, first + fabric.blueprint().domain_chips) - std::ranges::lower_bound(chips, first);
  return static_cast<double>(std::ssize(chips) - inside);
}

}  // namespace

Path add_exchange_by_leaves(const ShortestPaths& paths, const Fabric& fabric, std::span<const Chip> team, bool by_rate,
                            std::vector<Chip>& destinations, Load& load) {
  std::map<LastHop, std::vector<Chip>> by_leaf;
  for (const Chip to : std::exchange(destinations, {})) {
    const std::optional<LastHop> hop = last_hop_to(paths, fabric, to);
    (hop ? by_leaf[*hop] : destinations).push_back(to);
  }
  const auto add = [&](LinkId link, double connections) { load.add(link, connections); };
  Path longest;
  for (const auto& entry : by_leaf) {
    if (team.size() > 256) load.poll();
    const Node leaf = entry.first.first;
    const std::vector<Chip>& receivers = entry.second;
    std::vector<Node> sources;
    std::vector<double> connections;
    for (const Chip from : team) {
      const double count = chips_outside_domain(fabric, receivers, from);
      if (count == 0) continue;
      sources.push_back(from);
      connections.push_back(count);
    }
    const auto has_route = [&](Chip from) { return paths.share_a_component(from, leaf); };
    if (sources.empty() || !std::ranges::all_of(sources, has_route)) {
      destinations.insert(destinations.end(), receivers.begin(), receivers.end());
      continue;
    }
    const Path to_leaf = split_evenly(paths, fabric, sources, leaf, add, by_rate, connections);
    longest = longer_of(longest, {to_leaf.latency + entry.first.second, to_leaf.hops + 1});
    for (const Chip to : receivers) {
      const double received = chips_outside_domain(fabric, team, to);
      split_evenly(paths, fabric, {&leaf, 1}, to, add, by_rate, {&received, 1});
    }
  }
  std::ranges::sort(destinations);
  return longest;
}

}  // namespace podsim
