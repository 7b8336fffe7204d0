#include "topology/flow_network.h"

#include <cmath>
#include <utility>

#include <boost/graph/push_relabel_max_flow.hpp>
#include <boost/range/iterator_range.hpp>

namespace podsim {

FlowNetwork::FlowNetwork(Node nodes, std::span<const Edge> edges)
    : arcs_(2 * edges.size()), reverses_(arcs_.size()), capacities_(arcs_.size()), residuals_(arcs_.size()) {
  std::vector<std::pair<std::size_t, std::size_t>> ends;
  std::vector<std::size_t> numbers;
  double total = 0;
  for (const Edge& edge : edges) {
    numbers.insert(numbers.end(), {ends.size(), ends.size() + 1});
    ends.insert(ends.end(), {{edge.from, edge.to}, {edge.to, edge.from}});
    total += edge.capacity;
  }
  graph_ = Arcs(boost::edges_are_unsorted_multi_pass, ends.begin(), ends.end(), numbers.begin(), nodes);
  for (const auto arc : boost::make_iterator_range(boost::edges(graph_))) arcs_[graph_[arc]] = arc;
  for (std::size_t number = 0; number < arcs_.size(); ++number) reverses_[arcs_[number].idx] = arcs_[number ^ 1];

  // Push-relabel needs exact arithmetic. A power of two keeps whole rates exact, and rounding up keeps bounds valid.
  scale_ = std::exp2(61 - std::ceil(std::log2(total)));
  for (std::size_t edge = 0; edge < edges.size(); ++edge) set_capacity(edge, edges[edge].capacity);
}

void FlowNetwork::set_capacity(std::size_t edge, double capacity) {
  capacities_[arcs_[2 * edge].idx] = static_cast<std::int64_t>(std::ceil(capacity * scale_));
}

double FlowNetwork::maximum_flow(Node source, Node sink) {
  const auto by_edge = [&](auto& values) {
    return boost::make_iterator_property_map(values.begin(), boost::get(boost::edge_index, graph_));
  };
  const std::int64_t flow =
      boost::push_relabel_max_flow(graph_, source, sink, by_edge(capacities_), by_edge(residuals_), by_edge(reverses_),
                                   boost::get(boost::vertex_index, graph_));
  return static_cast<double>(flow) / scale_;
}

std::vector<bool> FlowNetwork::source_side(Node source) const {
  std::vector<bool> is_reached(boost::num_vertices(graph_));
  is_reached[source] = true;
  for (std::vector<std::size_t> open{source}; !open.empty();) {
    const auto arcs = boost::make_iterator_range(boost::out_edges(open.back(), graph_));
    open.pop_back();
    for (const auto arc : arcs) {
      const std::size_t next = boost::target(arc, graph_);
      if (residuals_[arc.idx] == 0 || is_reached[next]) continue;
      is_reached[next] = true;
      open.push_back(next);
    }
  }
  return is_reached;
}

}  // namespace podsim
