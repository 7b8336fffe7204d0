#include "workloads/chakra/trace_program.h"

#include <algorithm>
#include <array>

#include "core/error.h"
#include "core/limits.h"
#include "workloads/chakra/list_schedule.h"
#include "workloads/chakra/precedence.h"

namespace podsim::chakra {
namespace {

/// An event's place in the order of starts, from 1. Zero is for none.
using Turn = std::uint32_t;

bool is_work(const TraceNode& node) { return node.kind == NodeKind::host || node.kind == NodeKind::compute; }

/// What each event must still be told to wait for, once its lanes are in order.
class Waits {
 public:
  Waits(const Trace& trace, const Precedence& precedence, std::span<const NodeIndex> order)
      : trace_(trace), turns_(trace.nodes.size()), lanes_(trace.ranks * lanes_of_a_rank), followers_(order.size() + 1) {
    for (Turn turn = 1; turn <= order.size(); ++turn) {
      const std::size_t first = ends_.back();
      for (const NodeIndex node : precedence.nodes_of(order[turn - 1])) add_waits(node, turn);
      std::ranges::sort(std::span(earlier_).subspan(first));
      earlier_.erase(std::unique(earlier_.begin() + static_cast<std::ptrdiff_t>(first), earlier_.end()),
                     earlier_.end());
      ends_.push_back(earlier_.size());
      for (const Turn before : of(turn)) ++followers_[before];
    }
  }

  std::span<const Turn> of(Turn turn) const { return std::span(earlier_).first(ends_[turn]).subspan(ends_[turn - 1]); }
  std::uint32_t followers_of(Turn turn) const { return followers_[turn]; }

 private:
  /// By lane of its rank, the last turn that a lane has waited for, or taken itself.
  using Seen = std::array<Turn, lanes_of_a_rank>;

  void add_waits(NodeIndex index, Turn turn) {
    const TraceNode& node = trace_.nodes[index];
    turns_[index] = turn;
    Seen latest{};
    for (const NodeIndex before : trace_.dependencies_of(index)) {
      if (const auto lane = lane_of(trace_.nodes[before])) {
        latest.at(*lane % lanes_of_a_rank) = std::max(latest.at(*lane % lanes_of_a_rank), turns_[before]);
      } else {
        earlier_.push_back(turns_[before]);
      }
    }
    if (node.kind == NodeKind::receive) earlier_.push_back(turns_[node.match]);

    Seen none{};
    const auto lane = lane_of(node);
    Seen& seen = lane ? lanes_[*lane] : none;
    for (std::size_t other = 0; other < lanes_of_a_rank; ++other) {
      if (latest.at(other) > seen.at(other)) earlier_.push_back(seen.at(other) = latest.at(other));
    }
    if (!lane) return;
    if (const Turn before = std::exchange(seen.at(*lane % lanes_of_a_rank), turn)) earlier_.push_back(before);
  }

  const Trace& trace_;
  std::vector<Turn> turns_;  // by node
  std::vector<Seen> lanes_;
  std::vector<Turn> earlier_;
  std::vector<std::size_t> ends_{0};  // by turn, of its part of earlier_
  std::vector<std::uint32_t> followers_;
};

class ProgramMaker {
 public:
  ProgramMaker(const Trace& trace, const Staging& staging)
      : trace_(trace),
        staging_(staging),
        order_(list_schedule(trace,
                             [&](NodeIndex event) {
                               return is_work(trace.nodes[event]) ? staging.duration_of(event)
                                                                  : staging.exchange_of(event).alone;
                             })),
        precedence_(trace, Precedence::Reach::across_ranks),
        waits_(trace, precedence_, order_),
        last_stages_(order_.size() + 1),
        meeting_delays_(trace.groups.size()) {}

  TraceProgram make() {
    for (Turn turn = 1; turn <= order_.size(); ++turn) {
      if (!joins_the_one_before(turn)) add(turn);
      if (made_.program.stages.size() > limits::replayed_stages) {
        throw InputError("the trace needs more than the limit of {} steps; replay a shorter part of it",
                         format_count(limits::replayed_stages));
      }
    }
    return std::move(made_);
  }

 private:
  bool joins_the_one_before(Turn turn) {
    const TraceNode& node = trace_.nodes[order_[turn - 1]];
    const auto earlier = waits_.of(turn);
    if (!is_work(node) || earlier.size() != 1 || waits_.followers_of(earlier[0]) != 1 ||
        trace_.nodes[order_[earlier[0] - 1]].kind != node.kind) {
      return false;
    }
    last_stages_[turn] = last_stages_[earlier[0]];
    Time& wait = made_.program.stages[last_stages_[turn]].wait;
    const Time more = staging_.duration_of(order_[turn - 1]);
    if (wait.seconds() + more.seconds() > limits::simulated_seconds) return false;
    wait = wait + more;
    return true;
  }

  /// Whether its own chip cannot tell when it may start.
  bool waits_for_others(Turn turn) const {
    const TraceNode& node = trace_.nodes[order_[turn - 1]];
    return node.kind == NodeKind::collective || std::ranges::any_of(waits_.of(turn), [&](Turn before) {
             const NodeIndex earlier = order_[before - 1];
             const NodeKind kind = trace_.nodes[earlier].kind;
             return kind == NodeKind::collective ||
                    (kind == NodeKind::send && (node.kind != NodeKind::receive || node.match != earlier));
           });
  }

  void add(Turn turn) {
    const NodeIndex event = order_[turn - 1];
    const TraceNode& node = trace_.nodes[event];
    Program& program = made_.program;
    std::vector<StageId> after;
    for (const Turn before : waits_.of(turn)) after.push_back(last_stages_[before]);

    const auto first = static_cast<StageId>(program.stages.size());
    if (node.kind == NodeKind::send || node.kind == NodeKind::collective) {
      const Program& exchange = staging_.exchange_of(event).program;
      if (!exchange.stages.empty()) after = program.append(exchange, after);
    }
    // A collective ends in a delay too, so that one stage stands for it.
    if (node.kind != NodeKind::send || program.stages.size() == first) {
      Stage delay = node.kind == NodeKind::collective ? delay_of_meeting(event) : staging_.delays[node.rank];
      delay.after = std::move(after);
      if (is_work(node)) {
        delay.name = node.kind == NodeKind::host ? "host" : "compute";
        delay.wait = staging_.duration_of(event);
      }
      program.add(std::move(delay));
    }
    for (Stage& stage : std::span(program.stages).subspan(first)) {
      const bool leads = std::ranges::all_of(stage.after, [&](StageId earlier) { return earlier < first; });
      stage.waits_for_all = leads && waits_for_others(turn);
    }
    last_stages_[turn] = static_cast<StageId>(program.stages.size() - 1);
    made_.event_stages.push_back({event, first, last_stages_[turn] + 1});
  }

  const Stage& delay_of_meeting(NodeIndex event) {
    Stage& delay = meeting_delays_[trace_.nodes[event].peer_or_group];
    if (delay.members) return delay;
    std::vector<Chip> chips;
    for (const NodeIndex node : precedence_.nodes_of(event))
      std::ranges::copy(staging_.delays[trace_.nodes[node].rank].members(0), std::back_inserter(chips));
    return delay = cheap_to_copy(delay_stage(std::move(chips), {}));
  }

  const Trace& trace_;
  const Staging& staging_;
  std::vector<NodeIndex> order_;
  Precedence precedence_;
  Waits waits_;
  std::vector<StageId> last_stages_;   // by turn
  std::vector<Stage> meeting_delays_;  // by group
  TraceProgram made_;
};

}  // namespace

TraceProgram program_of(const Trace& trace, const Staging& staging) { return ProgramMaker(trace, staging).make(); }

}  // namespace podsim::chakra
