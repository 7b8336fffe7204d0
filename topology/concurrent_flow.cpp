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

/// Minimises the sum of exp(steepness x load / busiest load) over the links by the Frank-Wolfe method, one source at a
/// time, and keeps the best bound that it meets on the way.
class ConcurrentFlow {
 public:
  ConcurrentFlow(const Fabric& fabric, std::span<const std::vector<Chip>> groups)
      : fabric_(fabric),
        groups_(groups),
        links_(fabric.links().size()),
        group_of_(fabric.nodes(), no_group),
        tree_{std::vector<double>(fabric.nodes()), std::vector<LinkId>(fabric.nodes())},
        tree_s_(links_),
        busy_s_(links_),
        prices_(links_),
        lengths_(links_),
        mean_lengths_(links_) {
    for (LinkId link = 0; link < links_; ++link) rates_.push_back(best_rate(fabric, link).bytes_per_second);
    for (std::uint32_t group = 0; group < groups.size(); ++group) {
      for (const Chip member : groups[group]) group_of_[member] = group;
      sources_.insert(sources_.end(), groups[group].begin(), groups[group].end());
    }
  }

  double bound_s(std::uint32_t rounds) {
    // Equal lengths are the best on a torus without faults.
    for (LinkId link = 0; link < links_; ++link) lengths_[link] = rates_[link] > 0 ? 1 : infinite_length;
    try_lengths(lengths_, [&] {
      std::ranges::transform(busy_s_, tree_s_, busy_s_.begin(), std::plus());
      if (rounds > 0) flows_s_.emplace_back(tree_s_.begin(), tree_s_.end());
    });
    if (std::isinf(bound_s_)) return 0;
    double steps = 0;
    for (std::uint32_t round = 1; round <= rounds; ++round) {
      const double busiest_s = std::ranges::max(busy_s_);
      if (busiest_s <= 1.001 * bound_s_) break;
      const double steepness = 3 + std::max(100.0, 2.0 * rounds) * std::pow(static_cast<double>(round) / rounds, 2);
      for (std::size_t source = 0; source < sources_.size(); ++source) {
        set_prices(steepness / busiest_s, busiest_s, 6 / (6 + steps++));
        route(sources_[source], lengths_);
        blend(flows_s_[source], steepness / busiest_s);
      }
      if (round % 8 == 0 || round == rounds) try_lengths(mean_lengths_, [] {});
    }
    return bound_s_;
  }

 private:
  static constexpr std::uint32_t no_group = ~0U;
  static constexpr double infinite_length = std::numeric_limits<double>::infinity();

  /// Raises the bound to that of these lengths. Calls `after_source` when each source has been routed.
  template <typename Action>
  void try_lengths(const std::vector<double>& lengths, const Action& after_source) {
    double distance = 0;
    for (const Chip source : sources_) {
      distance += route(source, lengths);
      after_source();
    }
    double volume = 0;
    for (LinkId link = 0; link < links_; ++link) volume += rates_[link] > 0 ? lengths[link] * rates_[link] : 0;
    bound_s_ = std::max(bound_s_, distance / volume);
  }

  /// Fills `tree_s_` for one source, and returns the sum of its distances to its group.
  double route(Chip source, const std::vector<double>& lengths) {
    const Graph& graph = fabric_.store().graph;
    tree_.order.clear();
    boost::dijkstra_shortest_paths_no_color_map(
        graph, source, boost::dummy_property_map(), tree_.distances.data(),
        boost::make_iterator_property_map(lengths.begin(), boost::get(boost::edge_index, graph)),
        boost::get(boost::vertex_index, graph), std::less<>(), std::plus<>(), infinite_length, 0.0,
        PathTreeVisitor{{}, &tree_});
    try_balls();

    double distance = 0;
    std::vector<double> beyond(fabric_.nodes());  // by node: the destinations at it and behind it
    for (const Chip member : groups_[group_of_[source]]) {
      distance += tree_.distances[member];
      beyond[member] = 1;
    }
    std::ranges::fill(tree_s_, 0);
    for (std::size_t index = tree_.order.size(); index-- > 1;) {
      const Node node = tree_.order[index];
      const LinkId link = tree_.entered_by[node];
      tree_s_[link] = beyond[node] / rates_[link];
      beyond[fabric_.source(link)] += beyond[node];
    }
    return distance;
  }

  /// Raises the bound to that of each cut round the nodes nearest to the latest source (Leighton and Rao, 1999). Where
  /// a cut is the limit, this finds it long before the lengths settle.
  void try_balls() {
    std::vector<bool> is_inside(fabric_.nodes());
    std::vector<double> inside(groups_.size());  // by group
    double pairs = 0;
    double capacity = 0;
    double largest_capacity = 0;
    for (const Node node : tree_.order) {
      is_inside[node] = true;
      for (const LinkId link : fabric_.links_from(node))
        capacity += is_inside[fabric_.link(link).target] ? -rates_[link] : rates_[link];
      largest_capacity = std::max(largest_capacity, capacity);
      if (const std::uint32_t group = group_of_[node]; group != no_group)
        pairs += static_cast<double>(groups_[group].size()) - 1 - 2 * inside[group]++;
      // The margin covers the rounding of the running sum.
      bound_s_ = std::max(bound_s_, pairs / (capacity + 1e-12 * largest_capacity));
    }
  }

  void set_prices(double scale, double reference_s, double weight_in_mean) {
    std::ranges::transform(busy_s_, prices_.begin(),
                           [&](double busy_s) { return std::exp(scale * (busy_s - reference_s)); });
    const double all_prices = std::accumulate(prices_.begin(), prices_.end(), 0.0);
    for (LinkId link = 0; link < links_; ++link) {
      lengths_[link] = rates_[link] > 0 ? (prices_[link] / all_prices + 1e-9) / rates_[link] : infinite_length;
      mean_lengths_[link] =
          rates_[link] > 0 ? std::lerp(mean_lengths_[link], lengths_[link], weight_in_mean) : infinite_length;
    }
  }

  /// Moves a source's flow towards its latest tree by one Newton step, which raises no price more than e times.
  void blend(std::vector<float>& flow_s, double scale) {
    double slope = 0;
    double curvature = 0;
    double most_rise = 1;
    for (LinkId link = 0; link < links_; ++link) {
      const double rise = scale * (tree_s_[link] - flow_s[link]);
      slope += prices_[link] * rise;
      curvature += prices_[link] * rise * rise;
      most_rise = std::max(most_rise, rise);
    }
    if (slope >= 0) return;
    const double step = std::min(-slope / curvature, 1 / most_rise);
    for (LinkId link = 0; link < links_; ++link) {
      const double change = step * (tree_s_[link] - flow_s[link]);
      flow_s[link] += static_cast<float>(change);
      busy_s_[link] += change;
    }
  }

  const Fabric& fabric_;
  std::span<const std::vector<Chip>> groups_;
  std::size_t links_;
  std::vector<std::uint32_t> group_of_;  // by node
  std::vector<Chip> sources_;
  std::vector<std::vector<float>> flows_s_;  // by source and link: how long its flow keeps the link busy
  PathTree tree_;
  double bound_s_ = 0;

  // The rest is by link.
  std::vector<double> rates_;
  std::vector<double> tree_s_;  // how long the link is busy if the latest source sends everything along `tree_`
  std::vector<double> busy_s_;  // the sum of `flows_s_`
  std::vector<double> prices_;
  std::vector<double> lengths_;
  std::vector<double> mean_lengths_;  // in which later steps count for more
};

}  // namespace

double exchange_bound_s(const Fabric& fabric, std::span<const std::vector<Chip>> groups, std::uint32_t rounds) {
  return ConcurrentFlow(fabric, groups).bound_s(rounds);
}

}  // namespace podsim
