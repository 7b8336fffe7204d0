#include "topology/cuts.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>
#include <optional>

#include <boost/range/iterator_range.hpp>

#include "topology/cut_candidates.h"
#include "topology/flow_network.h"
#include "topology/graph.h"

namespace podsim {
namespace {

using Capacities = std::map<std::pair<Node, Node>, double>;

constexpr Node source_node = 0;
constexpr Node sink_node = 1;

/// Merges the chips into a source and a sink, and interchangeable switches into one node. Fills `merged` with the new
/// number of each node, and returns the new node count.
Node merge_nodes(const Fabric& fabric, const std::vector<bool>& inside, std::vector<Node>& merged) {
  Node next = 2;
  for (const NodeRange& range : fabric.node_ranges()) {
    for (std::uint32_t index = 0; index < range.count; ++index) {
      if (range.first == 0) {
        merged.push_back(inside[index] ? source_node : sink_node);
      } else {
        merged.push_back(next + index / range.interchangeable);
      }
    }
    if (range.first != 0) next += ceil_div(range.count, range.interchangeable);
  }
  return next;
}

Capacities merge_links(const Fabric& fabric, const std::vector<Node>& merged) {
  const Graph& graph = fabric.store().graph;
  Capacities capacities;
  auto last = capacities.end();  // neighbouring links mostly join the same two nodes
  for (const auto edge : boost::make_iterator_range(boost::edges(graph))) {
    const std::pair ends(merged[boost::source(edge, graph)], merged[boost::target(edge, graph)]);
    if (ends.first >= ends.second) continue;
    if (last == capacities.end() || last->first != ends) last = capacities.try_emplace(ends).first;
    last->second += best_rate(fabric, edge.idx).bytes_per_second;
  }
  return capacities;
}

Bandwidth maximum_flow(const Capacities& capacities, Node nodes) {
  std::vector<FlowNetwork::Edge> edges;
  for (const auto& edge : capacities) {
    if (edge.second == 0) continue;
    edges.push_back({edge.first.first, edge.first.second, edge.second});
    edges.push_back({edge.first.second, edge.first.first, edge.second});
  }
  return {edges.empty() ? 0 : FlowNetwork(nodes, edges).maximum_flow(source_node, sink_node)};
}

using ChipKey = std::function<std::uint32_t(Chip)>;

/// Returns the cut round the half of the chips with the smallest keys.
Cut lower_half(const Fabric& fabric, const ChipKey& key) {
  std::vector<std::pair<std::uint32_t, Chip>> order;
  order.reserve(fabric.chips());
  for (Chip chip = 0; chip < fabric.chips(); ++chip) order.emplace_back(key(chip), chip);
  const std::uint32_t half = fabric.chips() / 2;
  std::ranges::nth_element(order, order.begin() + half);
  std::vector<bool> inside(fabric.chips());
  for (std::uint32_t index = 0; index < half; ++index) inside[order[index].second] = true;
  return {inside, cut_capacity(fabric, inside)};
}

/// Returns the cut round the chips that share their key with `member`.
Cut group_of(const Fabric& fabric, Chip member, const ChipKey& key) {
  std::vector<bool> inside(fabric.chips());
  for (Chip chip = 0; chip < fabric.chips(); ++chip) inside[chip] = key(chip) == key(member);
  return {inside, cut_capacity(fabric, inside)};
}

}  // namespace

Bandwidth cut_capacity(const Fabric& fabric, const std::vector<bool>& inside) {
  std::vector<Node> merged;
  const Node nodes = merge_nodes(fabric, inside, merged);
  return maximum_flow(merge_links(fabric, merged), nodes);
}

namespace {

/// Returns the chip that has lost the most bandwidth to faults, if any has lost some.
std::optional<Chip> weakest_chip(const Fabric& fabric) {
  std::optional<Chip> weakest;
  double most_lost = 0;
  for (Chip chip = 0; !fabric.is_healthy() && chip < fabric.chips(); ++chip) {
    double lost = 0;
    for (const LinkId link : fabric.links_from(chip)) {
      lost += fabric.kind_of(link).nominal().bytes_per_second * (1 - fabric.best_capacity(link));
    }
    if (lost > most_lost) weakest = chip;
    most_lost = std::max(most_lost, lost);
  }
  return weakest;
}

std::vector<Cut> bisections(const Fabric& fabric) {
  const Blueprint& blueprint = fabric.blueprint();
  std::vector<ChipKey> keys{[](Chip chip) { return chip; }};
  if (blueprint.domains() > 1 && blueprint.domain_chips > 1) {
    keys.emplace_back([&](Chip chip) { return chip % blueprint.domain_chips; });
  }
  if (const auto& torus = blueprint.torus) {
    for (const int axis : torus->linked_axes()) {
      keys.emplace_back(
          [&lattice = *torus, axis](Chip chip) { return lattice.position(chip % lattice.chips())[axis]; });
    }
  }
  if (blueprint.hardware.graph) {
    for (const auto& of_chips : bisection_keys(fabric))
      keys.emplace_back([of_chips](Chip chip) { return of_chips[chip]; });
  }
  std::vector<Cut> halves;
  halves.reserve(keys.size());
  for (const ChipKey& key : keys) halves.push_back(lower_half(fabric, key));
  return halves;
}

}  // namespace

Cut bisection(const Fabric& fabric) { return std::ranges::min(bisections(fabric), {}, &Cut::capacity); }

std::vector<Cut> narrow_cuts(const Fabric& fabric) {
  const Blueprint& blueprint = fabric.blueprint();
  const Chip last = fabric.chips() - 1;
  std::vector<Cut> cuts = bisections(fabric);
  cuts.push_back(group_of(fabric, last, [](Chip chip) { return chip; }));
  if (const auto weakest = weakest_chip(fabric))
    cuts.push_back(group_of(fabric, *weakest, [](Chip chip) { return chip; }));
  if (const auto& layout = blueprint.scale_out) {
    const ChipKey domain = [&](Chip chip) { return chip / blueprint.domain_chips; };
    cuts.push_back(group_of(fabric, 0, domain));
    cuts.push_back(group_of(fabric, last, domain));
    cuts.push_back(group_of(fabric, 0, [&](Chip chip) { return layout->leaf_of(chip) / layout->rails; }));
    cuts.push_back(group_of(fabric, 0, [&](Chip chip) { return layout->pod_of(layout->leaf_of(chip)); }));
  }
  if (blueprint.hardware.graph) {
    for (const std::vector<bool>& side : cut_candidates(fabric)) cuts.push_back({side, cut_capacity(fabric, side)});
  }
  std::erase_if(cuts, [](const Cut& cut) { return cut.capacity.bytes_per_second == 0; });
  return cuts;
}

// Dinkelbach's method: while some sink cannot get each source's rate, its minimum cut gives a lower rate.
std::optional<Cut> tightest_cut(const Fabric& fabric, std::span<const Chip> sources, std::span<const Chip> sinks) {
  double rate = 0;  // of each source; no cut allows more than all links together
  for (LinkId link = 0; link < fabric.links().size(); ++link) rate += best_rate(fabric, link).bytes_per_second;
  if (rate == 0) return std::nullopt;
  const auto count = static_cast<double>(sources.size());
  const Node origin = fabric.nodes();
  std::vector<FlowNetwork::Edge> edges;
  for (const Chip source : sources) edges.push_back({origin, source, rate});
  for (LinkId link = 0; link < fabric.links().size(); ++link)
    edges.push_back({fabric.source(link), fabric.link(link).target, best_rate(fabric, link).bytes_per_second});
  FlowNetwork network(origin + 1, edges);

  std::optional<Cut> tightest;
  for (const Chip sink : sinks) {
    while (network.maximum_flow(origin, sink) < count * rate * (1 - 1e-6)) {
      std::vector<bool> inside = network.source_side(origin);
      double capacity = 0;
      for (LinkId link = 0; link < fabric.links().size(); ++link) {
        if (inside[fabric.source(link)] && !inside[fabric.link(link).target])
          capacity += best_rate(fabric, link).bytes_per_second;
      }
      if (capacity == 0) return std::nullopt;
      rate = capacity / static_cast<double>(std::ranges::count_if(sources, [&](Chip chip) { return inside[chip]; }));
      for (std::size_t edge = 0; edge < sources.size(); ++edge) network.set_capacity(edge, rate);
      inside.resize(fabric.chips());
      tightest = {std::move(inside), {capacity}};
    }
  }
  return tightest;
}

}  // namespace podsim
