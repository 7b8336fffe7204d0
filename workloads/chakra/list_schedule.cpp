#include "workloads/chakra/list_schedule.h"

#include <algorithm>
#include <queue>

#include "core/error.h"
#include "workloads/chakra/precedence.h"

namespace podsim::chakra {
namespace {

template <typename Item>
using LeastFirst = std::priority_queue<Item, std::vector<Item>, std::greater<>>;

class Rehearsal {
 public:
  Rehearsal(const Trace& trace, const Length& length_of)
      : trace_(trace),
        length_of_(length_of),
        precedence_(trace, Precedence::Reach::across_ranks),
        waiting_(trace.ranks * lanes_of_a_rank),
        is_busy_(waiting_.size()),
        has_started_(trace.nodes.size()) {}

  std::vector<NodeIndex> run() {
    for (const NodeIndex event : precedence_.first_events()) offer(event);
    do {
      // All that ends now is over before a lane chooses.
      if (!ends_.empty()) now_ = ends_.top().first;
      while (!ends_.empty() && ends_.top().first == now_) {
        const NodeIndex event = ends_.top().second;
        ends_.pop();
        finish(event);
      }
      std::ranges::sort(stirred_);
      for (const std::uint32_t lane : stirred_) choose(lane);
      stirred_.clear();
    } while (!ends_.empty());
    ensure(std::ranges::all_of(waiting_, [](const auto& lane) { return lane.empty(); }), "a rehearsal stalled");
    return std::move(order_);
  }

 private:
  void offer(NodeIndex event) {
    if (!lane_of(trace_.nodes[event])) {
      order_.push_back(event);
      ends_.emplace(now_, event);
      return;
    }
    for (const NodeIndex node : precedence_.nodes_of(event)) {
      stirred_.push_back(*lane_of(trace_.nodes[node]));
      waiting_[stirred_.back()].push(node);
    }
  }

  void choose(std::uint32_t lane) {
    LeastFirst<NodeIndex>& waiting = waiting_[lane];
    while (!waiting.empty() && has_started_[waiting.top()]) waiting.pop();
    if (is_busy_[lane] || waiting.empty()) return;
    const NodeIndex event = precedence_.event_of(waiting.top());
    const auto nodes = precedence_.nodes_of(event);
    if (std::ranges::any_of(nodes, [&](NodeIndex node) { return is_busy_[*lane_of(trace_.nodes[node])]; })) return;
    for (const NodeIndex node : nodes) is_busy_[*lane_of(trace_.nodes[node])] = has_started_[node] = true;
    order_.push_back(event);
    ends_.emplace(now_ + static_cast<double>(length_of_(event).picoseconds), event);
  }

  void finish(NodeIndex event) {
    for (const NodeIndex node : precedence_.nodes_of(event)) {
      const auto lane = lane_of(trace_.nodes[node]);
      if (!lane) continue;
      is_busy_[*lane] = false;
      stirred_.push_back(*lane);
    }
    precedence_.finish(event, [&](NodeIndex next) { offer(next); });
  }

  const Trace& trace_;
  const Length& length_of_;
  Precedence precedence_;
  std::vector<LeastFirst<NodeIndex>> waiting_;  // by lane
  std::vector<bool> is_busy_;
  std::vector<bool> has_started_;
  std::vector<std::uint32_t> stirred_;  // lanes that may be able to start something
  double now_ = 0;                      // in picoseconds, which keeps ties exact and cannot overflow
  LeastFirst<std::pair<double, NodeIndex>> ends_;
  std::vector<NodeIndex> order_;
};

}  // namespace

std::optional<std::uint32_t> lane_of(const TraceNode& node) {
  if (node.kind == NodeKind::marker || node.kind == NodeKind::receive) return std::nullopt;
  const Lane lane = node.kind == NodeKind::host      ? Lane::host
                    : node.kind == NodeKind::compute ? Lane::compute
                                                     : Lane::network;
  return node.rank * lanes_of_a_rank + static_cast<std::uint32_t>(lane);
}

std::vector<NodeIndex> list_schedule(const Trace& trace, const Length& length_of) {
  return Rehearsal(trace, length_of).run();
}

double shortest_seconds(const Trace& trace, const std::function<double(NodeIndex)>& seconds_of) {
  Precedence precedence(trace, Precedence::Reach::across_ranks);
  std::vector<double> ends_s(trace.nodes.size());
  std::vector<double> lanes_s(trace.ranks * lanes_of_a_rank);
  double longest_s = 0;
  for (const NodeIndex event : precedence.finish_all()) {
    const double own_s = seconds_of(event);
    double start_s = 0;
    precedence.for_each_wait(event,
                             [&](NodeIndex, NodeIndex earlier) { start_s = std::max(start_s, ends_s[earlier]); });
    for (const NodeIndex node : precedence.nodes_of(event)) {
      longest_s = std::max(longest_s, ends_s[node] = start_s + own_s);
      if (const auto lane = lane_of(trace.nodes[node])) longest_s = std::max(longest_s, lanes_s[*lane] += own_s);
    }
  }
  return longest_s;
}

}  // namespace podsim::chakra
