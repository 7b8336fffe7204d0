#include "workloads/chakra/trace_program.h"

#include <algorithm>
#include <array>

#include "core/error.h"
#include "core/limits.h"
#include "workloads/chakra/list_schedule.h"
#include "workloads/chakra/precedence.h"

namespace podsim::chakra {
namespace {

/// An event's place in the list schedule, counted from 1. Zero means no event.
using Position = std::uint32_t;

bool is_work(const TraceNode& node) { return node.kind == NodeKind::host || node.kind == NodeKind::compute; }

/// The dependencies that each event needs in the program: its predecessor on each resource that it uses, and those of
/// its own dependencies that the resources' order does not already imply.
class EventDependencies {
 public:
  EventDependencies(const Trace& trace, const Precedence& precedence, std::span<const NodeIndex> order)
      : trace_(trace),
        positions_(trace.nodes.size()),
        seen_(trace.ranks * resources_per_rank),
        followers_(order.size() + 1) {
    for (Position position = 1; position <= order.size(); ++position) {
      const std::size_t first = ends_.back();
      for (const NodeIndex node : precedence.nodes_of(order[position - 1])) add_dependencies(node, position);
      std::ranges::sort(std::span(earlier_).subspan(first));
      earlier_.erase(std::unique(earlier_.begin() + static_cast<std::ptrdiff_t>(first), earlier_.end()),
                     earlier_.end());
      ends_.push_back(earlier_.size());
      for (const Position before : of(position)) ++followers_[before];
    }
  }

  std::span<const Position> of(Position position) const {
    return std::span(earlier_).first(ends_[position]).subspan(ends_[position - 1]);
  }
  std::uint32_t followers_of(Position position) const { return followers_[position]; }

 private:
  /// For one resource, the latest position on each resource of its rank that it has waited for or run itself.
  using Seen = std::array<Position, resources_per_rank>;

  void add_dependencies(NodeIndex index, Position position) {
    const TraceNode& node = trace_.nodes[index];
    positions_[index] = position;
    Seen latest{};
    for (const NodeIndex before : trace_.dependencies_of(index)) {
      if (const auto resource = resource_of(trace_.nodes[before])) {
        latest.at(*resource % resources_per_rank) =
            std::max(latest.at(*resource % resources_per_rank), positions_[before]);
      } else {
        earlier_.push_back(positions_[before]);
      }
    }
    if (node.kind == NodeKind::receive) earlier_.push_back(positions_[node.match]);

    Seen none{};
    const auto resource = resource_of(node);
    Seen& seen = resource ? seen_[*resource] : none;
    for (std::size_t other = 0; other < resources_per_rank; ++other) {
      if (latest.at(other) > seen.at(other)) earlier_.push_back(seen.at(other) = latest.at(other));
    }
    if (!resource) return;
    if (const Position before = std::exchange(seen.at(*resource % resources_per_rank), position))
      earlier_.push_back(before);
  }

  const Trace& trace_;
  std::vector<Position> positions_;       // by node
  std::vector<Seen> seen_;                // by resource
  std::vector<Position> earlier_;         // all events' dependencies, end to end
  std::vector<std::size_t> ends_{0};      // by position, where its part of earlier_ ends
  std::vector<std::uint32_t> followers_;  // by position, the number of events that wait for it
};

/// Adds the stages of each event to a program, in the order of the list schedule.
class TraceProgramBuilder {
 public:
  TraceProgramBuilder(const Trace& trace, const StageSources& sources)
      : trace_(trace),
        sources_(sources),
        order_(list_schedule(trace,
                             [&](NodeIndex event) {
                               return is_work(trace.nodes[event]) ? sources.duration_of(event)
                                                                  : sources.communication_of(event).alone;
                             })),
        precedence_(trace, Precedence::Reach::across_ranks),
        dependencies_(trace, precedence_, order_),
        last_stages_(order_.size() + 1),
        collective_delays_(trace.groups.size()) {}

  TraceProgram build() {
    for (Position position = 1; position <= order_.size(); ++position) {
      if (!merge_into_predecessor(position)) add(position);
      if (built_.program.stages.size() > limits::replayed_stages) {
        throw InputError("the trace needs more than the limit of {} steps; replay a shorter part of it",
                         format_count(limits::replayed_stages));
      }
    }
    return std::move(built_);
  }

 private:
  /// Adds a host or compute node's time to the delay of its only dependency, if that is of the same kind and nothing
  /// else waits for it. Returns whether the node was merged.
  bool merge_into_predecessor(Position position) {
    const TraceNode& node = trace_.nodes[order_[position - 1]];
    const auto earlier = dependencies_.of(position);
    if (!is_work(node) || earlier.size() != 1 || dependencies_.followers_of(earlier[0]) != 1 ||
        trace_.nodes[order_[earlier[0] - 1]].kind != node.kind) {
      return false;
    }
    last_stages_[position] = last_stages_[earlier[0]];
    Time& wait = built_.program.stages[last_stages_[position]].wait;
    const Time more = sources_.duration_of(order_[position - 1]);
    if (wait.seconds() + more.seconds() > limits::simulated_seconds) return false;
    wait = wait + more;
    return true;
  }

  /// Returns whether the event's start depends on other chips than its own, so that its stages need `waits_for_all`.
  bool waits_for_others(Position position) const {
    const TraceNode& node = trace_.nodes[order_[position - 1]];
    return node.kind == NodeKind::collective || std::ranges::any_of(dependencies_.of(position), [&](Position before) {
             const NodeIndex earlier = order_[before - 1];
             const NodeKind kind = trace_.nodes[earlier].kind;
             return kind == NodeKind::collective ||
                    (kind == NodeKind::send && (node.kind != NodeKind::receive || node.match != earlier));
           });
  }

  void add(Position position) {
    const NodeIndex event = order_[position - 1];
    const TraceNode& node = trace_.nodes[event];
    Program& program = built_.program;
    std::vector<StageId> after;
    for (const Position before : dependencies_.of(position)) after.push_back(last_stages_[before]);

    const auto first = static_cast<StageId>(program.stages.size());
    if (node.kind == NodeKind::send || node.kind == NodeKind::collective) {
      const Program& communication = sources_.communication_of(event).program;
      if (!communication.stages.empty()) after = program.append(communication, after);
    }
    // A collective ends in a delay too, so that one stage stands for it.
    if (node.kind != NodeKind::send || program.stages.size() == first) {
      Stage delay = node.kind == NodeKind::collective ? collective_delay(event) : sources_.delays[node.rank];
      delay.after = std::move(after);
      if (is_work(node)) {
        delay.name = node.kind == NodeKind::host ? "host" : "compute";
        delay.wait = sources_.duration_of(event);
      }
      program.add(std::move(delay));
    }
    for (Stage& stage : std::span(program.stages).subspan(first)) {
      const bool leads = std::ranges::all_of(stage.after, [&](StageId earlier) { return earlier < first; });
      stage.waits_for_all = leads && waits_for_others(position);
    }
    last_stages_[position] = static_cast<StageId>(program.stages.size() - 1);
    built_.event_stages.push_back({event, first, last_stages_[position] + 1});
  }

  /// Returns a delay of no length on the chips of all members of a collective.
  const Stage& collective_delay(NodeIndex event) {
    Stage& delay = collective_delays_[trace_.nodes[event].peer_or_group];
    if (delay.members) return delay;
    std::vector<Chip> chips;
    for (const NodeIndex node : precedence_.nodes_of(event))
      std::ranges::copy(sources_.delays[trace_.nodes[node].rank].members(0), std::back_inserter(chips));
    return delay = with_shared_members(delay_stage(std::move(chips), {}));
  }

  const Trace& trace_;
  const StageSources& sources_;
  std::vector<NodeIndex> order_;
  Precedence precedence_;
  EventDependencies dependencies_;
  std::vector<StageId> last_stages_;      // by position
  std::vector<Stage> collective_delays_;  // by group
  TraceProgram built_;
};

}  // namespace

TraceProgram program_of(const Trace& trace, const StageSources& sources) {
  return TraceProgramBuilder(trace, sources).build();
}

}  // namespace podsim::chakra
