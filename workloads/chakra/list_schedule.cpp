#include "workloads/chakra/list_schedule.h"

#include <algorithm>
#include <queue>

#include "core/error.h"
#include "workloads/chakra/precedence.h"

namespace podsim::chakra {
namespace {

template <typename Item>
using LeastFirst = std::priority_queue<Item, std::vector<Item>, std::greater<>>;

/// A small discrete-event simulation of the ranks' resources, which records the order in which events start.
class ListScheduler {
 public:
  ListScheduler(const Trace& trace, const EventDuration& duration_of)
      : trace_(trace),
        duration_of_(duration_of),
        precedence_(trace, Precedence::Reach::across_ranks),
        waiting_(trace.ranks * resources_per_rank),
        is_busy_(waiting_.size()),
        has_started_(trace.nodes.size()) {}

  std::vector<NodeIndex> run() {
    for (const NodeIndex event : precedence_.first_events()) make_ready(event);
    do {
      // Every event that ends at this instant finishes before any resource picks its next node.
      if (!ends_.empty()) now_ = ends_.top().first;
      while (!ends_.empty() && ends_.top().first == now_) {
        const NodeIndex event = ends_.top().second;
        ends_.pop();
        finish(event);
      }
      std::ranges::sort(to_check_);
      for (const std::uint32_t resource : to_check_) try_start(resource);
      to_check_.clear();
    } while (!ends_.empty());
    ensure(std::ranges::all_of(waiting_, [](const auto& resource) { return resource.empty(); }),
           "the list schedule stalled");
    return std::move(order_);
  }

 private:
  /// Queues an event whose dependencies have finished. An event that needs no resource starts at once.
  void make_ready(NodeIndex event) {
    if (!resource_of(trace_.nodes[event])) {
      order_.push_back(event);
      ends_.emplace(now_, event);
      return;
    }
    for (const NodeIndex node : precedence_.nodes_of(event)) {
      to_check_.push_back(*resource_of(trace_.nodes[node]));
      waiting_[to_check_.back()].push(node);
    }
  }

  /// Starts the first ready event of `resource`, if all the resources that the event needs are free.
  void try_start(std::uint32_t resource) {
    LeastFirst<NodeIndex>& waiting = waiting_[resource];
    while (!waiting.empty() && has_started_[waiting.top()]) waiting.pop();
    if (is_busy_[resource] || waiting.empty()) return;
    const NodeIndex event = precedence_.event_of(waiting.top());
    const auto nodes = precedence_.nodes_of(event);
    if (std::ranges::any_of(nodes, [&](NodeIndex node) { return is_busy_[*resource_of(trace_.nodes[node])]; })) return;
    for (const NodeIndex node : nodes) is_busy_[*resource_of(trace_.nodes[node])] = has_started_[node] = true;
    order_.push_back(event);
    ends_.emplace(now_ + static_cast<double>(duration_of_(event).picoseconds), event);
  }

  void finish(NodeIndex event) {
    for (const NodeIndex node : precedence_.nodes_of(event)) {
      const auto resource = resource_of(trace_.nodes[node]);
      if (!resource) continue;
      is_busy_[*resource] = false;
      to_check_.push_back(*resource);
    }
    precedence_.finish(event, [&](NodeIndex next) { make_ready(next); });
  }

  const Trace& trace_;
  const EventDuration& duration_of_;
  Precedence precedence_;
  std::vector<LeastFirst<NodeIndex>> waiting_;     // the ready nodes, by resource
  std::vector<bool> is_busy_;                      // by resource
  std::vector<bool> has_started_;                  // by node
  std::vector<std::uint32_t> to_check_;            // resources that may be able to start something
  double now_ = 0;                                 // in picoseconds, which keeps ties exact and cannot overflow
  LeastFirst<std::pair<double, NodeIndex>> ends_;  // the running events, by end time
  std::vector<NodeIndex> order_;
};

}  // namespace

std::optional<std::uint32_t> resource_of(const TraceNode& node) {
  if (node.kind == NodeKind::marker || node.kind == NodeKind::receive) return std::nullopt;
  const Resource resource = node.kind == NodeKind::host      ? Resource::host
                            : node.kind == NodeKind::compute ? Resource::compute
                                                             : Resource::network;
  return node.rank * resources_per_rank + static_cast<std::uint32_t>(resource);
}

std::vector<NodeIndex> list_schedule(const Trace& trace, const EventDuration& duration_of) {
  return ListScheduler(trace, duration_of).run();
}

double schedule_bound_s(const Trace& trace, const std::function<double(NodeIndex)>& seconds_of) {
  Precedence precedence(trace, Precedence::Reach::across_ranks);
  std::vector<double> ends_s(trace.nodes.size());
  std::vector<double> busy_s(trace.ranks * resources_per_rank);
  double longest_s = 0;
  for (const NodeIndex event : precedence.finish_all()) {
    const double own_s = seconds_of(event);
    double start_s = 0;
    precedence.for_each_wait(event,
                             [&](NodeIndex, NodeIndex earlier) { start_s = std::max(start_s, ends_s[earlier]); });
    for (const NodeIndex node : precedence.nodes_of(event)) {
      longest_s = std::max(longest_s, ends_s[node] = start_s + own_s);
      if (const auto resource = resource_of(trace.nodes[node]))
        longest_s = std::max(longest_s, busy_s[*resource] += own_s);
    }
  }
  return longest_s;
}

}  // namespace podsim::chakra
