// A program's dependencies as each chip sees them. A duty is one chip's part in one stage, and follows that chip's
// duties in the stages before. Where a chip has no part in one of those it gets an idle duty, which passes the
// dependency on. Delays and transfers pass nothing on, so memory follows the members rather than chips x stages.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "collectives/program.h"
#include "engine/outcome.h"
#include "engine/packet/event.h"

namespace podsim {

using TaskId = std::uint32_t;

class RankTasks {
 public:
  /// `members` has, by stage, the nodes that take part, in any order.
  RankTasks(const Program& program, std::vector<std::vector<Node>> members);

  std::size_t size() const { return tasks_.size(); }
  TaskId find(StageId stage, Node node) const;
  Node node_of(TaskId id) const { return tasks_[id].node; }
  StageId stage_of(TaskId id) const { return tasks_[id].stage; }
  TaskId count_in(StageId stage) const { return first_task_[stage + 1] - first_task_[stage]; }
  bool has_started(TaskId id) const { return tasks_[id].started; }

  /// The starts of those that wait for no other.
  LocalEvents first_starts() const;

  /// Adds the starts of a stage that waits for all, given when the last of those ended.
  void start_together(StageId stage, Picoseconds ready, Picoseconds earliest, LocalEvents& starts) const;

  /// A duty ends once it has started and each of its tasks is done.
  void add_endpoint(TaskId id) { ++tasks_[id].open_endpoints; }
  void start(TaskId id, Picoseconds now, LocalEvents& scheduled);
  void end_endpoint(TaskId id, Picoseconds now, LocalEvents& scheduled);

  /// Its last acknowledgement counts for its time, but holds up nothing.
  void note_acknowledgement(TaskId id, Picoseconds now) { tasks_[id].end = std::max(tasks_[id].end, now); }

  /// Sets each stage's start and end, and each chip's finish.
  void report(std::span<StageTime> stages, std::span<double> finish_s) const;

 private:
  enum class Kind : std::uint8_t {
    member,
    idle,
    receiver
  };  // the last only receives a transfer, and waits for nothing

  struct RankTask {
    Node node = 0;
    StageId stage = 0;
    Kind kind = Kind::member;
    bool started = false;
    std::uint32_t unmet_dependencies = 0;
    std::uint32_t open_endpoints = 0;
    Picoseconds start = 0;
    Picoseconds end = 0;
  };

  Picoseconds lateness_of(const RankTask& task) const;
  void add_tasks(StageId stage, std::span<const Node> members, std::span<const Node> idle);
  template <typename Visit>
  void for_each_dependency(const Visit& visit) const;
  void end_if_done(TaskId id, Picoseconds now, LocalEvents& scheduled);

  const Program& program_;
  std::vector<RankTask> tasks_;               // by stage, then node
  std::vector<TaskId> first_task_;            // by stage, and one past the last
  std::vector<std::size_t> first_successor_;  // by duty, likewise
  std::vector<TaskId> successors_;
  std::vector<bool> awaited_by_all_;  // by stage
};

}  // namespace podsim
