#include "engine/packet/host/rank_tasks.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "core/error.h"

namespace podsim {
namespace {

/// Sorts the nodes and removes duplicates.
void make_set(std::vector<Node>& nodes) {
  std::ranges::sort(nodes);
  nodes.erase(std::ranges::unique(nodes).begin(), nodes.end());
}

}  // namespace

RankTasks::RankTasks(const Program& program, std::vector<std::vector<Node>> members)
    : program_(program), awaited_by_all_(members.size()) {
  // By stage, the nodes that need an idle task there because a later task of theirs depends on the stage. It is filled
  // from the last stage back.
  std::vector<std::vector<Node>> pass_through(members.size());
  for (auto id = static_cast<StageId>(members.size()); id-- > 0;) {
    const Stage& stage = program.stages[id];
    const std::vector<Node> sender =
        stage.pattern == Pattern::transfer ? std::vector{members[id][0]} : std::vector<Node>();
    make_set(members[id]);
    make_set(pass_through[id]);
    std::erase_if(pass_through[id], [&](Node node) { return std::ranges::binary_search(members[id], node); });
    for (const StageId earlier : stage.after) {
      const Pattern pattern = program.stages[earlier].pattern;
      if (stage.waits_for_all) awaited_by_all_[earlier] = true;
      if (stage.waits_for_all || pattern == Pattern::delay || pattern == Pattern::transfer) continue;
      std::ranges::copy(sender.empty() ? members[id] : sender, std::back_inserter(pass_through[earlier]));
      std::ranges::copy(pass_through[id], std::back_inserter(pass_through[earlier]));
    }
  }
  for (StageId id = 0; id < members.size(); ++id) add_tasks(id, members[id], pass_through[id]);
  first_task_.push_back(static_cast<TaskId>(tasks_.size()));

  first_successor_.resize(tasks_.size() + 1);
  for_each_dependency([&](TaskId earlier, TaskId) { ++first_successor_[earlier]; });
  std::partial_sum(first_successor_.begin(), first_successor_.end(), first_successor_.begin());
  successors_.resize(first_successor_.back());
  for_each_dependency([&](TaskId earlier, TaskId later) {
    successors_[--first_successor_[earlier]] = later;
    ++tasks_[later].unmet_dependencies;
  });
}

void RankTasks::add_tasks(StageId stage, std::span<const Node> members, std::span<const Node> idle) {
  if ((tasks_.size() + members.size() + idle.size()) >> local_id_bits != 0) {
    throw InputError("too many steps for the packet engine; use --engine flow");
  }
  first_task_.push_back(static_cast<TaskId>(tasks_.size()));
  for (const Node node : members) tasks_.push_back({node, stage});
  for (const Node node : idle) tasks_.push_back({node, stage, Kind::idle});
  const auto first = tasks_.begin() + first_task_.back();
  std::ranges::inplace_merge(first, first + std::ssize(members), tasks_.end(), {}, &RankTask::node);
  if (program_.stages[stage].pattern == Pattern::transfer) {
    first[first->node == program_.stages[stage].members(0)[1] ? 0 : 1].kind = Kind::receiver;
  }
}

template <typename Visit>
void RankTasks::for_each_dependency(const Visit& visit) const {
  for (StageId stage = 0; stage < program_.stages.size(); ++stage) {
    if (program_.stages[stage].waits_for_all) continue;
    for (const StageId earlier : program_.stages[stage].after) {
      const StageId smaller = count_in(earlier) < count_in(stage) ? earlier : stage;
      for (TaskId id = first_task_[smaller]; id < first_task_[smaller + 1]; ++id) {
        const TaskId before = find(earlier, tasks_[id].node);
        const TaskId later = find(stage, tasks_[id].node);
        if (std::max(before, later) < tasks_.size() && tasks_[later].kind != Kind::receiver) visit(before, later);
      }
    }
  }
}

TaskId RankTasks::find(StageId stage, Node node) const {
  const auto end = tasks_.begin() + first_task_[stage + 1];
  const auto found = std::ranges::lower_bound(tasks_.begin() + first_task_[stage], end, node, {}, &RankTask::node);
  return static_cast<TaskId>((found != end && found->node == node ? found : tasks_.end()) - tasks_.begin());
}

Picoseconds RankTasks::lateness_of(const RankTask& task) const {
  const auto late = program_.late.find(task.node);
  return late == program_.late.end() ? 0 : late->second.picoseconds - skipped_;
}

LocalEvents RankTasks::first_starts() const {
  LocalEvents starts;
  for (TaskId id = 0; id < tasks_.size(); ++id) {
    const RankTask& task = tasks_[id];
    const Stage& stage = program_.stages[task.stage];
    if (task.kind == Kind::receiver) {
      starts.push_back({0, LocalEventKind::task_start, id});
    } else if (task.unmet_dependencies == 0 && !stage.waits_for_all) {
      starts.push_back({lateness_of(task) + stage.wait.picoseconds, LocalEventKind::task_start, id});
    }
  }
  for (StageId id = 0; id < program_.stages.size(); ++id) {
    if (program_.stages[id].waits_for_all && program_.stages[id].after.empty()) start_together(id, 0, 0, starts);
  }
  return starts;
}

void RankTasks::start_together(StageId stage, Picoseconds ready, Picoseconds earliest, LocalEvents& starts) const {
  for (TaskId id = first_task_[stage]; id < first_task_[stage + 1]; ++id) {
    if (tasks_[id].kind == Kind::member) ready = std::max(ready, lateness_of(tasks_[id]));
  }
  const Picoseconds start = std::max(ready + program_.stages[stage].wait.picoseconds, earliest);
  for (TaskId id = first_task_[stage]; id < first_task_[stage + 1]; ++id) {
    if (tasks_[id].kind != Kind::receiver) starts.push_back({start, LocalEventKind::task_start, id});
  }
}

void RankTasks::start(TaskId id, Picoseconds now, LocalEvents& scheduled) {
  tasks_[id].started = true;
  tasks_[id].start = now + skipped_;
  end_if_done(id, now, scheduled);
}

void RankTasks::end_endpoint(TaskId id, Picoseconds now, LocalEvents& scheduled) {
  --tasks_[id].open_endpoints;
  end_if_done(id, now, scheduled);
}

void RankTasks::end_if_done(TaskId id, Picoseconds now, LocalEvents& scheduled) {
  if (!tasks_[id].started || tasks_[id].open_endpoints > 0) return;
  tasks_[id].end = now + skipped_;
  if (awaited_by_all_[tasks_[id].stage]) scheduled.push_back({now, LocalEventKind::task_end, id});
  for (std::size_t index = first_successor_[id]; index < first_successor_[id + 1]; ++index) {
    RankTask& next = tasks_[successors_[index]];
    if (--next.unmet_dependencies == 0) {
      scheduled.push_back(
          {now + program_.stages[next.stage].wait.picoseconds, LocalEventKind::task_start, successors_[index]});
    }
  }
}

void RankTasks::report(std::span<StageTime> stages, std::span<double> finish_s) const {
  for (StageId id = 0; id < stages.size(); ++id) {
    const Stage& stage = program_.stages[id];
    Picoseconds start = std::numeric_limits<Picoseconds>::max();
    Picoseconds end = 0;
    for (const RankTask& task : std::span(tasks_).first(first_task_[id + 1]).subspan(first_task_[id])) {
      if (task.kind == Kind::idle) continue;
      if (task.kind == Kind::member) start = std::min(start, task.start);
      end = std::max(end, task.end);
      if (task.node < finish_s.size()) finish_s[task.node] = std::max(finish_s[task.node], Time{task.end}.seconds());
    }
    stages[id].start_s = Time{start - (stage.pattern == Pattern::delay ? stage.wait.picoseconds : 0)}.seconds();
    stages[id].end_s = Time{end}.seconds();
  }
}

}  // namespace podsim
