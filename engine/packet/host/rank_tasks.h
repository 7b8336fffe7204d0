// A program's dependencies as each node sees them in the packet engine.
//
// A task is one node's share of one stage, and follows that node's tasks in the stages that the stage depends on. A
// node that is no member of such a stage gets an idle task there, which passes the dependency on. Delays and transfers
// pass nothing on, so memory grows with the stages' members rather than with chips x stages.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "collectives/program.h"
#include "engine/outcome.h"
#include "engine/packet/kernel/event.h"

namespace podsim {

/// The index of a task. Tasks are numbered by stage, and then by node.
using TaskId = std::uint32_t;

/// All tasks of a run and their progress. Functions append the events that they cause to `scheduled` or `starts`.
class RankTasks {
 public:
  /// `members` lists, by stage, the nodes that take part, in any order.
  RankTasks(const Program& program, std::vector<std::vector<Node>> members);

  std::size_t size() const { return tasks_.size(); }

  /// The node's task in a stage, or `size()` if it has none.
  TaskId find(StageId stage, Node node) const;

  Node node_of(TaskId id) const { return tasks_[id].node; }
  StageId stage_of(TaskId id) const { return tasks_[id].stage; }

  /// How many tasks a stage has, idle ones included.
  TaskId count_in(StageId stage) const { return first_task_[stage + 1] - first_task_[stage]; }

  bool has_started(TaskId id) const { return tasks_[id].started; }

  /// The start events of the tasks that depend on no other.
  LocalEvents first_starts() const;

  /// Adds the start events of a stage with Stage::waits_for_all, whose last dependency ended at `ready`. None of the
  /// events is before `earliest`.
  void start_together(StageId stage, Picoseconds ready, Picoseconds earliest, LocalEvents& starts) const;

  /// A task ends once it has started, and `end_endpoint` has been called as often as `add_endpoint`.
  void add_endpoint(TaskId id) { ++tasks_[id].open_endpoints; }
  void start(TaskId id, Picoseconds now, LocalEvents& scheduled);
  void end_endpoint(TaskId id, Picoseconds now, LocalEvents& scheduled);

  /// Extends a task's reported end to an ACK that arrives at `now`. The tasks that follow do not wait for the ACK.
  void note_acknowledgement(TaskId id, Picoseconds now) { tasks_[id].end = std::max(tasks_[id].end, now + skipped_); }

  /// Records that fast-forwarding has skipped `length`, for which the engine's clock stood still.
  void skip_time(Picoseconds length) { skipped_ += length; }

  /// Fills in each stage's start and end, and each chip's finish time unless `finish_s` is empty.
  void report(std::span<StageTime> stages, std::span<double> finish_s) const;

 private:
  /// Why a node has a task in a stage.
  enum class Kind : std::uint8_t {
    member,   // the node takes part in the stage
    idle,     // the node takes no part, and the task only passes a dependency on
    receiver  // the node receives a transfer, which it is ready to do from time 0
  };

  /// One node's share of one stage.
  struct RankTask {
    Node node = 0;
    StageId stage = 0;
    Kind kind = Kind::member;
    bool started = false;
    std::uint32_t unmet_dependencies = 0;  // earlier tasks that have not ended
    std::uint32_t open_endpoints = 0;      // the task's endpoints that are not done
    Picoseconds start = 0;                 // this and `end` include skipped time
    Picoseconds end = 0;
  };

  /// The time at which the task's node begins (Program::late), by the engine's clock.
  Picoseconds lateness_of(const RankTask& task) const;

  void add_tasks(StageId stage, std::span<const Node> members, std::span<const Node> idle);

  /// Calls `visit(earlier, later)` for each pair of tasks in which the later one waits for the earlier.
  template <typename Visit>
  void for_each_dependency(const Visit& visit) const;

  void end_if_done(TaskId id, Picoseconds now, LocalEvents& scheduled);

  const Program& program_;
  std::vector<RankTask> tasks_;               // by TaskId
  std::vector<TaskId> first_task_;            // by stage, and one past the last
  std::vector<std::size_t> first_successor_;  // by task, and one past the last: an offset into `successors_`
  std::vector<TaskId> successors_;            // the tasks that wait for each task
  std::vector<bool> awaited_by_all_;          // by stage: whether a stage with `waits_for_all` depends on it
  Picoseconds skipped_ = 0;                   // how far the engine's clock is behind the simulated time
};

}  // namespace podsim
