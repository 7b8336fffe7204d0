#include "workloads/chakra/precedence.h"

#include <algorithm>
#include <numeric>
#include <queue>
#include <unordered_map>

#include "core/error.h"

namespace podsim::chakra {

Precedence::Precedence(const Trace& trace, Reach reach)
    : trace_(trace),
      across_ranks_(reach == Reach::across_ranks),
      unmet_(trace.nodes.size()),
      first_successor_(trace.nodes.size() + 1) {
  const auto for_each_edge = [&](const auto& visit) {
    for (NodeIndex event = 0; event < unmet_.size(); ++event) {
      if (event_of(event) == event)
        for_each_wait(event, [&](NodeIndex, NodeIndex earlier) { visit(event_of(earlier), event); });
    }
  };
  for_each_edge([&](NodeIndex earlier, NodeIndex) { ++first_successor_[earlier]; });
  std::partial_sum(first_successor_.begin(), first_successor_.end(), first_successor_.begin());
  successors_.resize(first_successor_.back());
  for_each_edge([&](NodeIndex earlier, NodeIndex later) {
    successors_[--first_successor_[earlier]] = later;
    ++unmet_[later];
  });
}

NodeIndex Precedence::event_of(NodeIndex node) const { return nodes_of(node).front(); }

std::span<const NodeIndex> Precedence::nodes_of(const NodeIndex& event) const {
  const TraceNode& node = trace_.nodes[event];
  if (across_ranks_ && node.kind == NodeKind::collective) return trace_.collectives[node.match].members;
  return {&event, 1};
}

std::vector<NodeIndex> Precedence::first_events() const {
  std::vector<NodeIndex> events;
  for (NodeIndex event = 0; event < unmet_.size(); ++event) {
    if (unmet_[event] == 0 && event_of(event) == event) events.push_back(event);
  }
  return events;
}

std::vector<NodeIndex> Precedence::finish_all() {
  std::priority_queue ready(std::greater<>(), first_events());
  std::vector<NodeIndex> order;
  while (!ready.empty()) {
    order.push_back(ready.top());
    ready.pop();
    finish(order.back(), [&](NodeIndex next) { ready.push(next); });
  }
  const auto stuck = std::ranges::find_if(unmet_, [](std::uint32_t count) { return count > 0; });
  if (stuck != unmet_.end()) refuse_cycle(static_cast<NodeIndex>(stuck - unmet_.begin()));
  return order;
}

void Precedence::refuse_cycle(NodeIndex stuck) const {
  struct Wait {
    NodeIndex node;
    NodeIndex earlier;
  };
  std::vector<Wait> path;
  std::unordered_map<NodeIndex, std::size_t> visited;
  for (; visited.try_emplace(stuck, path.size()).second; stuck = event_of(path.back().earlier)) {
    path.emplace_back();
    for_each_wait(stuck, [&](NodeIndex node, NodeIndex earlier) {
      if (unmet_[event_of(earlier)] > 0) path.back() = {node, earlier};
    });
  }
  constexpr std::size_t most_named = 6;
  const std::span<const Wait> cycle = std::span(path).subspan(visited[stuck]);
  std::string text = trace_.describe(cycle.front().node);
  for (std::size_t index = 0; index < std::min(cycle.size(), most_named); ++index) {
    text += fmt::format("{} waits for {}", index == 0 ? "" : ", which", trace_.describe(cycle[index].earlier));
    const NodeIndex next = cycle[(index + 1) % cycle.size()].node;
    if (next != cycle[index].earlier) text += fmt::format(", which is one collective with {}", trace_.describe(next));
  }
  if (cycle.size() > most_named) text += fmt::format(", and so on round {} nodes", format_count(cycle.size()));
  throw InputError("{}: {}", across_ranks_ ? "the ranks deadlock" : "the dependencies form a cycle", text);
}

}  // namespace podsim::chakra
