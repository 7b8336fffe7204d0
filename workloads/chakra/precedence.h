// What waits for what in a trace, across its ranks. A receive also waits for its send, and a collective is one event,
// for which its first member's node stands.
#pragma once

#include <vector>

#include "workloads/chakra/trace.h"

namespace podsim::chakra {

class Precedence {
 public:
  enum class Reach : bool { each_rank_alone, across_ranks };

  Precedence(const Trace& trace, Reach reach);

  NodeIndex event_of(NodeIndex node) const;

  /// The nodes that an event stands for. It may refer to its argument.
  std::span<const NodeIndex> nodes_of(const NodeIndex& event) const;

  /// The events that wait for nothing.
  std::vector<NodeIndex> first_events() const;

  /// Calls `ready` for each event that waited only for this one.
  template <typename Ready>
  void finish(NodeIndex event, const Ready& ready) {
    for (std::size_t index = first_successor_[event]; index < first_successor_[event + 1]; ++index) {
      if (--unmet_[successors_[index]] == 0) ready(successors_[index]);
    }
  }

  /// Finishes every event, the first that is ready first, and returns them in that order. Throws an InputError that
  /// names a cycle.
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
  std::vector<std::uint32_t> unmet_;
  std::vector<std::uint32_t> first_successor_;
  std::vector<NodeIndex> successors_;
};

}  // namespace podsim::chakra
