#include "workloads/chakra/overlap.h"

#include <algorithm>
#include <array>

#include "workloads/chakra/list_schedule.h"

namespace podsim::chakra {
namespace {

std::uint32_t busiest_rank(const Trace& trace, const Program& program, std::span<const EventStages> event_stages) {
  std::vector<std::pair<double, double>> seconds(trace.ranks);  // of compute, and of the host to break a tie
  for (const EventStages& piece : event_stages) {
    const TraceNode& node = trace.nodes[piece.event];
    if (node.kind == NodeKind::compute) seconds[node.rank].first += program.stages[piece.first].wait.seconds();
    if (node.kind == NodeKind::host) seconds[node.rank].second += program.stages[piece.first].wait.seconds();
  }
  return static_cast<std::uint32_t>(std::ranges::max_element(seconds) - seconds.begin());
}

bool concerns(const Trace& trace, const TraceNode& node, std::uint32_t rank) {
  if (node.kind != NodeKind::collective)
    return node.rank == rank || (node.kind == NodeKind::send && node.peer_or_group == rank);
  const std::vector<std::uint32_t>& ranks = trace.groups[node.peer_or_group].ranks;
  return ranks.empty() || std::ranges::binary_search(ranks, rank);
}

struct Edge {
  double time_s;
  Lane lane;
  int change;  // in how many things the lane has under way
};

}  // namespace

Overlap overlap_of(const Trace& trace, const Program& program, std::span<const EventStages> event_stages,
                   const Outcome& outcome) {
  const std::uint32_t rank = busiest_rank(trace, program, event_stages);
  std::vector<Edge> edges;
  for (const EventStages& piece : event_stages) {
    const TraceNode& node = trace.nodes[piece.event];
    if (!lane_of(node) || !concerns(trace, node, rank)) continue;
    const auto lane = static_cast<Lane>(*lane_of(node) % lanes_of_a_rank);
    const double end_s = outcome.stages[piece.end - 1].end_s;
    const double wait_s = program.stages[piece.first].wait.seconds();
    edges.push_back({(lane == Lane::network ? outcome.stages[piece.first].start_s : end_s) - wait_s, lane, 1});
    edges.push_back({end_s, lane, -1});
  }
  edges.push_back({outcome.time_s, Lane::host, 0});
  std::ranges::sort(edges, {}, &Edge::time_s);

  Overlap overlap{0, 0, 0, 0};
  std::array<int, lanes_of_a_rank> under_way{};
  const auto is_busy = [&](Lane lane) { return under_way.at(static_cast<std::size_t>(lane)) > 0; };
  double now_s = 0;
  for (const Edge& edge : edges) {
    // Ends that differ only by rounding must not show as a wait.
    if (const double elapsed_s = edge.time_s - now_s; elapsed_s > 1e-14 * outcome.time_s) {
      now_s = edge.time_s;
      const bool works = is_busy(Lane::compute) || is_busy(Lane::host);
      if (works && is_busy(Lane::network)) overlap.hidden_s += elapsed_s;
      (is_busy(Lane::compute) ? overlap.compute_s : works ? overlap.host_s : overlap.exposed_s) += elapsed_s;
    }
    under_way.at(static_cast<std::size_t>(edge.lane)) += edge.change;
  }
  return overlap;
}

}  // namespace podsim::chakra
