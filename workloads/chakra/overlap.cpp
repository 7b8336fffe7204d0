#include "workloads/chakra/overlap.h"

#include <algorithm>
#include <array>

#include "workloads/chakra/list_schedule.h"

namespace podsim::chakra {
namespace {

std::uint32_t busiest_rank(const Trace& trace, const Program& program, std::span<const EventStages> event_stages) {
  std::vector<std::pair<double, double>> seconds(trace.ranks);  // of compute, and of the host to break a tie
  for (const EventStages& stages : event_stages) {
    const TraceNode& node = trace.nodes[stages.event];
    if (node.kind == NodeKind::compute) seconds[node.rank].first += program.stages[stages.first].wait.seconds();
    if (node.kind == NodeKind::host) seconds[node.rank].second += program.stages[stages.first].wait.seconds();
  }
  return static_cast<std::uint32_t>(std::ranges::max_element(seconds) - seconds.begin());
}

bool involves(const Trace& trace, const TraceNode& node, std::uint32_t rank) {
  if (node.kind != NodeKind::collective)
    return node.rank == rank || (node.kind == NodeKind::send && node.peer_or_group == rank);
  const std::vector<std::uint32_t>& ranks = trace.groups[node.peer_or_group].ranks;
  return ranks.empty() || std::ranges::binary_search(ranks, rank);
}

/// The start or the end of an event on one of the rank's resources.
struct BusyChange {
  double time_s;
  Resource resource;
  int delta;  // added to the number of events that the resource has under way
};

}  // namespace

Overlap overlap_of(const Trace& trace, const Program& program, std::span<const EventStages> event_stages,
                   const Outcome& outcome) {
  const std::uint32_t rank = busiest_rank(trace, program, event_stages);
  std::vector<BusyChange> changes;
  for (const EventStages& stages : event_stages) {
    const TraceNode& node = trace.nodes[stages.event];
    if (!resource_of(node) || !involves(trace, node, rank)) continue;
    const auto resource = static_cast<Resource>(*resource_of(node) % resources_per_rank);
    const double end_s = outcome.stages[stages.end - 1].end_s;
    const double wait_s = program.stages[stages.first].wait.seconds();
    changes.push_back(
        {(resource == Resource::network ? outcome.stages[stages.first].start_s : end_s) - wait_s, resource, 1});
    changes.push_back({end_s, resource, -1});
  }
  changes.push_back({outcome.time_s, Resource::host, 0});
  std::ranges::sort(changes, {}, &BusyChange::time_s);

  Overlap overlap{0, 0, 0, 0};
  std::array<int, resources_per_rank> under_way{};
  const auto is_busy = [&](Resource resource) { return under_way.at(static_cast<std::size_t>(resource)) > 0; };
  double now_s = 0;
  for (const BusyChange& change : changes) {
    // Ends that differ only by rounding must not show as a wait.
    if (const double elapsed_s = change.time_s - now_s; elapsed_s > 1e-14 * outcome.time_s) {
      now_s = change.time_s;
      const bool works = is_busy(Resource::compute) || is_busy(Resource::host);
      if (works && is_busy(Resource::network)) overlap.hidden_s += elapsed_s;
      (is_busy(Resource::compute) ? overlap.compute_s : works ? overlap.host_s : overlap.exposed_s) += elapsed_s;
    }
    under_way.at(static_cast<std::size_t>(change.resource)) += change.delta;
  }
  return overlap;
}

}  // namespace podsim::chakra
