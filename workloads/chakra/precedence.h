// The dependency graph of a trace, for walking it in topological order. The graph's vertices are called events. An
// event is one node, except that across ranks a whole collective is one event, named by its first member's node.
#pragma once

#include <vector>

#include "workloads/chakra/trace.h"

namespace podsim::chakra {

/// Tracks which events of a trace are ready as others finish. Each object serves one walk.
class Precedence {
 public:
  /// Whether to follow only each rank's own dependencies, or also to join the members of each collective and make each
  /// receive wait for its send. The second needs a matched trace.
  enum class Reach : bool { each_rank_alone, across_ranks };

  Precedence(const Trace& trace, Reach reach);

  /// Returns the event to which `node` belongs.
  NodeIndex event_of(NodeIndex node) const;

  /// Returns the nodes of an event. The span may point at the argument, which must outlive it.
  std::span<const NodeIndex> nodes_of(const NodeIndex& event) const;

  /// Returns the events that wait for nothing. Call it before finishing any event.
  std::vector<NodeIndex> first_events() const;

  /// Marks `event` as finished, and calls `ready` for each event that has nothing more to wait for.
  template <typename Ready>
  void finish(NodeIndex event, const Ready& ready) {
    for (std::size_t index = first_successor_[event]; index < first_successor_[event + 1]; ++index) {
      if (--unmet_[successors_[index]] == 0) ready(successors_[index]);
    }
  }

  /// Finishes every event, always taking the ready one of lowest index, and returns them in that order. If the graph
  /// has a cycle, throws an InputError that names its nodes.
  std::vector<NodeIndex> finish_all();

  /// Calls `visit(node, earlier)` for each node of the event and each node that it waits for.
  template <typename Visit>
  void for_each_wait(NodeIndex event, const Visit& visit) const {
    for (const NodeIndex node : nodes_of(event)) {
      for (const NodeIndex earlier : trace_.dependencies_of(node)) visit(node, earlier);
      if (across_ranks_ && trace_.nodes[node].kind == NodeKind::receive) visit(node, trace_.nodes[node].match);
    }
  }

 private:
  [[noreturn]] void refuse_cycle(NodeIndex stuck) const;

  const Trace& trace_;
  bool across_ranks_;
  std::vector<std::uint32_t> unmet_;            // by event, the number of its dependencies that have not finished
  std::vector<std::uint32_t> first_successor_;  // by event, where its part of successors_ begins
  std::vector<NodeIndex> successors_;
};

}  // namespace podsim::chakra
