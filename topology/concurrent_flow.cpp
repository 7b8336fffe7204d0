#include "topology/concurrent_flow.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include <boost/graph/dijkstra_shortest_paths_no_color_map.hpp>

#include "topology/cuts.h"
#include "topology/graph.h"

namespace podsim {
namespace {

/// The shortest paths from one node.
struct PathTree {
  std::vector<double> distances;   // by node
  std::vector<LinkId> entered_by;  // by node
  std::vector<Node> order;         // the nodes that are reached, nearest first
};

struct PathTreeVisitor : boost::default_dijkstra_visitor {
  PathTree* tree;

  void examine_vertex(Node node, const Graph& /*graph*/) const { tree->order.push_back(node); }
  void edge_relaxed(Graph::edge_descriptor edge, const Graph& graph) const {
    tree->entered_by[boost::target(edge, graph)] = edge.idx;
  }
};

/// Adds one byte for each pair to `loads` along the shortest paths, and returns the sum of the pairs' distances.
double route_all_pairs(const Fabric& fabric, std::span<const std::vector<Chip>> groups,
                       const std::vector<double>& lengths, std::vector<double>& loads) {
  const Graph& graph = fabric.store().graph;
  PathTree tree{std::vector<double>(fabric.nodes()), std::vector<LinkId>(fabric.nodes())};
  std::vector<double> beyond(fabric.nodes());  // by node: the destinations at it and behind it
  double distance = 0;
  for (const std::vector<Chip>& group : groups) {
    for (const Chip source : group) {
      tree.order.clear();
      boost::dijkstra_shortest_paths_no_color_map(
          graph, source, boost::dummy_property_map(), tree.distances.data(),
          boost::make_iterator_property_map(lengths.begin(), boost::get(boost::edge_index, graph)),
          boost::get(boost::vertex_index, graph), std::less<>(), std::plus<>(), std::numeric_limits<double>::infinity(),
          0.0, PathTreeVisitor{{}, &tree});
      for (const Chip member : group) {
        distance += tree.distances[member];
        beyond[member] = 1;
      }
      for (; tree.order.size() > 1; tree.order.pop_back()) {
        const LinkId link = tree.entered_by[tree.order.back()];
        loads[link] += beyond[tree.order.back()];
        beyond[fabric.source(link)] += std::exchange(beyond[tree.order.back()], 0);
      }
      beyond[source] = 0;
    }
  }
  return distance;
}

}  // namespace

double exchange_bound_s(const Fabric& fabric, std::span<const std::vector<Chip>> groups, std::uint32_t rounds) {
  const std::size_t links = fabric.links().size();
  std::vector<double> rates(links);
  for (LinkId link = 0; link < links; ++link) rates[link] = best_rate(fabric, link).bytes_per_second;
  std::vector<double> busy_s(links);  // the mean over the rounds so far, in which later ones count for more
  std::vector<double> prices(links, 1);
  std::vector<double> mean_prices(links);
  std::vector<double> lengths(links);
  std::vector<double> loads(links);
  const auto bound_by = [&](const std::vector<double>& by_link) {
    double all_prices = 0;
    for (LinkId link = 0; link < links; ++link) {
      lengths[link] = rates[link] > 0 ? by_link[link] / rates[link] : std::numeric_limits<double>::infinity();
      all_prices += rates[link] > 0 ? by_link[link] : 0;
    }
    std::ranges::fill(loads, 0);
    return route_all_pairs(fabric, groups, lengths, loads) / all_prices;
  };

  // Prices that are as the rates give every link the same length, which is best on a torus without faults.
  double bound_s = bound_by(rates);
  if (std::isinf(bound_s)) return 0;
  for (std::uint32_t round = 0; round < rounds; ++round) {
    const double weight = 2.0 / (round + 2);
    for (LinkId link = 0; link < links; ++link)
      busy_s[link] += rates[link] > 0 ? weight * (loads[link] / rates[link] - busy_s[link]) : 0;
    const double busiest_s = std::ranges::max(busy_s);
    if (busiest_s <= 1.003 * bound_s) return bound_s;
    const double steepness = std::min(5 + 0.3 * round, 150.0);
    std::ranges::transform(busy_s, prices.begin(),
                           [&](double seconds) { return std::exp(steepness * (seconds / busiest_s - 1)) + 1e-6; });
    const double all_prices = std::accumulate(prices.begin(), prices.end(), 0.0);
    for (LinkId link = 0; link < links; ++link)
      mean_prices[link] += 8.0 / (round + 8) * (prices[link] / all_prices - mean_prices[link]);
    bound_s = std::max(bound_s, bound_by(prices));
  }
  return rounds == 0 ? bound_s : std::max(bound_s, bound_by(mean_prices));
}

}  // namespace podsim
