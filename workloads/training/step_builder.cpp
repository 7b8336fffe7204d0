#include "workloads/training/step_builder.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <span>
#include <tuple>

#include "core/error.h"
#include "core/limits.h"
#include "workloads/training/buckets.h"
#include "workloads/training/schedule.h"

namespace podsim::training {
namespace {

constexpr std::size_t most_stages = 1U << 22;  // about 2 GB

[[noreturn]] void refuse_size() {
  throw InputError(
      "the step is past the limit of {} operations; use fewer --virtual-stages or pipeline stages, or with a timed "
      "fault, fewer micro-batches",
      format_count(most_stages));
}

Time time_of(double seconds) {
  if (seconds > limits::simulated_seconds) throw InputError("one pass is past the limit of 100 days of simulated time");
  return {std::llround(seconds * 1e12)};
}

StageIds union_of(StageIds one, const StageIds& other) {
  for (const StageId id : other) {
    if (std::ranges::count(one, id) == 0) one.push_back(id);
  }
  return one;
}

Activity activity_of(Group group) {
  return group == Group::expert ? Activity::expert : group == Group::context ? Activity::context : Activity::tensor;
}

/// A task that runs several times in a row.
struct RepeatedTask : Task {
  std::uint32_t times = 1;
  const ExchangePrograms::Entry* entry = nullptr;  // of its exchange, once that has been looked up
};

/// Merges `task` into a like one of `tasks`, or else appends it. The order within a pass does not change its length.
void join(std::vector<RepeatedTask>& tasks, const Task& task) {
  for (RepeatedTask& other : tasks) {
    if (other.name != task.name || other.exchange != task.exchange) continue;
    if (!task.exchange) {
      other.compute_s += task.compute_s;
      return;
    }
    if (other.compute_s == task.compute_s) {
      ++other.times;
      return;
    }
  }
  tasks.push_back({task});
}

/// The state of one pipeline stage while the program is built.
struct PipelineStage {
  std::vector<Pass> passes;
  std::size_t next = 0;             // the index of the next pass to add
  StageIds frontier;                // the program stages that the next task must follow
  StageIds previous_frontier;       // the frontier before the latest tasks were added
  StageIds data;                    // the tail of the queue of data-parallel gathers and reductions
  std::array<StageIds, 2> sends;    // the tails of the queues of sends, backward and forward
  std::deque<StageIds> reductions;  // gradient reductions that have not been waited for
  double queued_s = 0;              // what the data-parallel queue holds that no computation has yet run beside
};

/// The activations or gradients that one chunk hands to another, as the program stages that produce and deliver them.
struct Handover {
  StageIds computed;
  StageIds arrived;
};

/// Adds the passes of all pipeline stages to a graph. A parameter named `stage` is always a pipeline stage.
class StepBuilder {
 public:
  StepBuilder(const Step& step, ExchangePrograms& exchanges, bool merges_tasks, StepGraph& graph)
      : work_(step.work),
        plan_(step.plan),
        exchanges_(exchanges),
        merges_tasks_(merges_tasks),
        graph_(graph),
        pipeline_(plan_.pp),
        whole_passes_(plan_.chunks()) {
    if (plan_.micro_batches * plan_.chunks() > most_stages / 2) refuse_size();
    for (const std::vector<Unit>& units : work_.chunks) buckets_.push_back(buckets_of(units, plan_, work_.framework));
    for (std::uint32_t stage = 0; stage < plan_.pp; ++stage) begin_stage(stage, step.late);
  }

  void build() {
    // A program lists stages in dependency order, so each pipeline stage advances only as far as its inputs exist.
    for (bool moved = true; std::exchange(moved, false);) {
      for (std::uint32_t stage = 0; stage < plan_.pp; ++stage) {
        while (add_next_pass(stage)) moved = true;
      }
    }
    for (std::uint32_t stage = 0; stage < plan_.pp; ++stage) {
      ensure(pipeline_[stage].next == pipeline_[stage].passes.size(), "the pipeline's schedule waits for itself");
      if (!work_.framework.replica_overlap) add_replica_reductions(stage);
      await(stage, pipeline_[stage].data, Activity::data);
      pipeline_[stage].queued_s = 0;
    }
    if (work_.tied_bytes > 0 && plan_.pp > 1) add_tied_gradients();
    for (std::uint32_t stage = 0; stage < plan_.pp; ++stage) add_optimizer(stage);
  }

 private:
  StageId add_delay(std::uint32_t stage, std::string_view name, double seconds, const StageIds& after) {
    return graph_.add_delay(stage, name, time_of(seconds), false, after);
  }

  /// Adds the time that computation loses to `beside_s` of collectives, and returns the stages that end it.
  StageIds add_overlap_cost(std::uint32_t stage, double beside_s, Activity activity, const StageIds& after) {
    const double lost_s = work_.framework.overlap_cost * beside_s;
    if (lost_s == 0) return after;
    const StageIds slowed{graph_.add_delay(stage, "slowed by overlap", time_of(lost_s), true, after)};
    graph_.record_waits(stage, slowed, activity);
    return slowed;
  }

  bool is_empty(const Exchange& exchange) const { return size_of(exchange.group, plan_) == 1 || exchange.bytes == 0; }

  double alone_s(std::uint32_t stage, const Exchange& exchange) {
    return is_empty(exchange) ? 0 : exchanges_.of(exchange, stage).alone_s;
  }

  /// Adds an exchange that follows `after`, and returns its last stages, or `after` if there is nothing to exchange.
  StageIds add_exchange(std::uint32_t stage, const Exchange& exchange, const StageIds& after) {
    return is_empty(exchange) ? after : graph_.add_exchange(exchanges_.of(exchange, stage), 1, after);
  }

  /// Makes the pipeline stage's next task wait for `stages`, and counts that time towards `activity`.
  void await(std::uint32_t stage, const StageIds& stages, Activity activity) {
    graph_.record_waits(stage, stages, activity);
    pipeline_[stage].frontier = union_of(pipeline_[stage].frontier, stages);
  }

  void add_task(std::uint32_t stage, RepeatedTask& task) {
    StageIds& frontier = pipeline_[stage].frontier;
    StageIds computed;
    StageIds exchanged;
    if (task.compute_s > 0) computed = {add_delay(stage, task.name, task.compute_s * task.times, frontier)};
    graph_.record_waits(stage, computed, Activity::compute);
    if (task.exchange) {
      const Activity activity = activity_of(task.exchange->group);
      if (task.entry == nullptr && !is_empty(*task.exchange)) task.entry = &exchanges_.of(*task.exchange, stage);
      const ExchangePrograms::Entry* entry = task.entry;
      const double beside_s = entry == nullptr ? 0 : std::min(task.compute_s, entry->alone_s);
      computed = add_overlap_cost(stage, beside_s * task.times, activity, computed);
      exchanged = entry == nullptr ? frontier : graph_.add_exchange(*entry, task.times, frontier);
      graph_.record_waits(stage, exchanged, activity);
    }
    frontier = union_of(computed, exchanged);
  }

  void add_tasks(std::uint32_t stage, std::span<RepeatedTask> tasks) {
    PipelineStage& state = pipeline_[stage];
    double compute_s = 0;
    for (RepeatedTask& task : tasks) {
      add_task(stage, task);
      compute_s += task.compute_s * task.times;
    }
    const double beside_s = std::min(compute_s, state.queued_s);
    state.queued_s -= beside_s;
    state.frontier = add_overlap_cost(stage, beside_s, Activity::data, state.frontier);
    if (graph_.size() > most_stages) refuse_size();
  }

  /// Queues two data-parallel collectives, of dense weights and of experts, and returns the queue's new tail.
  const StageIds& enqueue(std::uint32_t stage, const Exchange& dense, const Exchange& experts, const StageIds& after) {
    PipelineStage& state = pipeline_[stage];
    state.data = add_exchange(stage, experts, add_exchange(stage, dense, union_of(state.data, after)));
    state.queued_s += alone_s(stage, dense) + alone_s(stage, experts);
    return state.data;
  }

  void add_gather(std::uint32_t stage, const Bucket& bucket, const StageIds& after) {
    gathered_[&bucket] = enqueue(stage, {Group::data, Collective::all_gather, bucket.dense_weight_bytes},
                                 {Group::expert_data, Collective::all_gather, bucket.expert_weight_bytes}, after);
  }

  /// Queues the all-reduce of a bucket's sharded gradients with the other groups that shard the same weights.
  void add_replica_reduction(std::uint32_t stage, const Bucket& bucket) {
    const double bytes = work_.framework.gradient_bytes;
    enqueue(stage,
            {Group::replica, Collective::all_reduce, bytes * bucket.dense_parameters / size_of(Group::data, plan_)},
            {Group::expert_replica, Collective::all_reduce,
             bytes * bucket.expert_parameters / size_of(Group::expert_data, plan_)},
            pipeline_[stage].frontier);
  }

  void add_replica_reductions(std::uint32_t stage) {
    for (std::uint32_t chunk = stage; chunk < plan_.chunks(); chunk += plan_.pp) {
      for (const Bucket& bucket : buckets_[chunk]) add_replica_reduction(stage, bucket);
    }
  }

  bool has_replicas() const { return plan_.dp * plan_.cp > 1 || size_of(Group::expert_data, plan_) > 1; }

  /// Adds what precedes a pipeline stage's first pass: the wait for late ranks, and the weight gathers of ZeRO 1 and 2.
  void begin_stage(std::uint32_t stage, const std::map<Chip, Time>& late) {
    PipelineStage& state = pipeline_[stage];
    state.passes = schedule_of(plan_, stage);
    Time latest;
    for (const Chip chip : exchanges_.delay_of(stage).members(0)) {
      if (const auto found = late.find(chip); found != late.end()) latest = std::max(latest, found->second);
    }
    if (latest > Time{}) await(stage, {add_delay(stage, "late rank", latest.seconds(), {})}, Activity::bubble);
    state.previous_frontier = state.frontier;
    if (plan_.zero == 0 || plan_.zero == 3 || !has_replicas()) return;
    for (std::uint32_t chunk = stage; chunk < plan_.chunks(); chunk += plan_.pp) {
      for (const Bucket& bucket : buckets_[chunk]) {
        add_gather(stage, bucket, state.frontier);
        if (&bucket == &buckets_[stage].front()) state.queued_s = 0;  // nothing can run beside the first gather
      }
    }
  }

  /// Queues the reduction of a bucket's gradients. From ZeRO 2 on, at most two units' whole gradients exist at once, so
  /// the pipeline stage waits for the older reduction.
  void add_reduction(std::uint32_t stage, const Bucket& bucket, bool is_last_micro_batch) {
    PipelineStage& state = pipeline_[stage];
    const Collective collective = plan_.zero == 0 ? Collective::all_reduce : Collective::reduce_scatter;
    const double bytes = work_.framework.gradient_bytes;
    const StageIds reduced =
        enqueue(stage, {Group::data, collective, bytes * bucket.dense_parameters},
                {Group::expert_data, collective, bytes * bucket.expert_parameters}, state.frontier);
    if (is_last_micro_batch && work_.framework.replica_overlap) add_replica_reduction(stage, bucket);
    if (plan_.zero < 2) return;
    state.reductions.push_back(reduced);
    if (state.reductions.size() < 2) return;
    await(stage, state.reductions.front(), Activity::data);
    state.reductions.pop_front();
  }

  void append_tasks(const Tasks& more, std::vector<RepeatedTask>& tasks) const {
    for (const Task& task : more) {
      if (merges_tasks_) {
        join(tasks, task);
      } else {
        tasks.push_back({task});
      }
    }
  }

  void append_bucket(const Bucket& bucket, const Pass& pass, std::vector<RepeatedTask>& tasks) const {
    for (std::size_t done = 0; done < bucket.end - bucket.first; ++done) {
      const Unit& unit = work_.chunks[pass.chunk][pass.forward ? bucket.first + done : bucket.end - 1 - done];
      append_tasks(pass.forward ? unit.forward : unit.backward, tasks);
    }
  }

  /// Adds a pass that neither gathers nor reduces. Its tasks are the same for every micro-batch.
  void add_whole_pass(std::uint32_t stage, const Pass& pass) {
    const std::vector<Bucket>& buckets = buckets_[pass.chunk];
    if (buckets.empty()) return;
    std::vector<RepeatedTask>& tasks = whole_passes_[pass.chunk][pass.forward ? 1 : 0];
    if (tasks.empty()) {
      for (std::size_t index = 0; index < buckets.size(); ++index)
        append_bucket(buckets[pass.forward ? index : buckets.size() - 1 - index], pass, tasks);
    }
    pipeline_[stage].previous_frontier = pipeline_[stage].frontier;
    add_tasks(stage, tasks);
  }

  void add_units(std::uint32_t stage, const Pass& pass) {
    const bool gathers =
        has_replicas() && (plan_.zero == 3 || (plan_.zero > 0 && pass.forward && pass.micro_batch == 0));
    const bool is_last_micro_batch = pass.micro_batch + 1 == plan_.micro_batches;
    const bool reduces = has_replicas() && !pass.forward && (plan_.zero >= 2 || is_last_micro_batch);
    if (!gathers && !reduces) {
      add_whole_pass(stage, pass);
      return;
    }
    const std::vector<Bucket>& buckets = buckets_[pass.chunk];
    const auto bucket_at = [&](std::size_t index) -> const Bucket& {
      return buckets[pass.forward ? index : buckets.size() - 1 - index];
    };
    // ZeRO 3 fetches a unit's weights while the unit before it runs.
    const auto fetch = [&](std::size_t index, const StageIds& after) {
      if (gathers && plan_.zero == 3 && index < buckets.size()) add_gather(stage, bucket_at(index), after);
    };
    PipelineStage& state = pipeline_[stage];
    fetch(0, state.previous_frontier);
    std::vector<RepeatedTask> tasks;
    for (std::size_t index = 0; index < buckets.size(); ++index) {
      const Bucket& bucket = bucket_at(index);
      if (gathers) await(stage, gathered_.at(&bucket), Activity::data);
      fetch(index + 1, state.frontier);
      append_bucket(bucket, pass, tasks);
      // The last gather of ZeRO 1 or 2 has arrived, so the queue is empty.
      if (gathers && plan_.zero < 3 && &bucket == &buckets_[plan_.chunks() - plan_.pp + stage].back())
        state.queued_s = 0;
      state.previous_frontier = state.frontier;
      add_tasks(stage, tasks);
      tasks.clear();
      if (reduces) add_reduction(stage, bucket, is_last_micro_batch);
    }
  }

  /// Adds the pipeline stage's next pass. Returns false if no pass is left, or if the pass's input has not been added
  /// yet.
  bool add_next_pass(std::uint32_t stage) {
    PipelineStage& state = pipeline_[stage];
    if (state.next == state.passes.size()) return false;
    const Pass pass = state.passes[state.next];
    const std::uint32_t last = plan_.chunks() - 1;
    if (pass.chunk != (pass.forward ? 0 : last)) {
      const auto input = handovers_.extract({pass.forward, pass.chunk, pass.micro_batch});
      if (!input) return false;
      graph_.record_waits(stage, input.mapped().computed, Activity::bubble);
      await(stage, input.mapped().arrived, Activity::pipeline);
    }
    add_units(stage, pass);
    if (pass.chunk != (pass.forward ? last : 0)) add_send(stage, pass);
    ++state.next;
    return true;
  }

  void add_send(std::uint32_t stage, const Pass& pass) {
    PipelineStage& state = pipeline_[stage];
    StageIds& queue = state.sends[pass.forward ? 1 : 0];
    const Exchange send{pass.forward ? Group::next_stage : Group::previous_stage, Collective::send_recv,
                        work_.boundary_bytes};
    queue = work_.boundary_bytes > 0 ? add_exchange(stage, send, union_of(queue, state.frontier)) : state.frontier;
    handovers_[{pass.forward, pass.forward ? pass.chunk + 1 : pass.chunk - 1, pass.micro_batch}] = {state.frontier,
                                                                                                    queue};
  }

  /// Adds the all-reduce of a tied embedding's gradients between the first and the last pipeline stage.
  void add_tied_gradients() {
    const StageIds ready = union_of(pipeline_.front().frontier, pipeline_.back().frontier);
    const double bytes = work_.tied_bytes / (plan_.zero == 0 ? 1 : size_of(Group::data, plan_));
    const StageIds summed = add_exchange(0, {Group::ends, Collective::all_reduce, bytes}, ready);
    for (const std::uint32_t stage : {0U, plan_.pp - 1}) {
      graph_.record_waits(stage, ready, Activity::bubble);
      await(stage, summed, Activity::pipeline);
    }
  }

  void add_optimizer(std::uint32_t stage) {
    double updated = 0;
    for (std::uint32_t chunk = stage; chunk < plan_.chunks(); chunk += plan_.pp) {
      for (const Unit& unit : work_.chunks[chunk]) updated += held_parameters(unit, plan_, 1);
    }
    RepeatedTask update{{"optimizer", updated * work_.update_s}};
    add_tasks(stage, {&update, 1});
  }

  const Work& work_;
  const Plan& plan_;
  ExchangePrograms& exchanges_;
  bool merges_tasks_;
  StepGraph& graph_;
  std::vector<PipelineStage> pipeline_;

  /// By chunk: the tasks of a whole backward and forward pass, once they have been needed.
  std::vector<std::array<std::vector<RepeatedTask>, 2>> whole_passes_;

  std::vector<std::vector<Bucket>> buckets_;  // by chunk

  /// The latest gather of each bucket's weights.
  std::map<const Bucket*, StageIds> gathered_;

  /// Inputs not yet consumed, by the direction, chunk and micro-batch of the pass that needs them.
  std::map<std::tuple<bool, std::uint32_t, std::uint32_t>, Handover> handovers_;
};

}  // namespace

void list_operations(const Step& step, ExchangePrograms& exchanges, bool merges_tasks, StepGraph& graph) {
  StepBuilder(step, exchanges, merges_tasks, graph).build();
}

}  // namespace podsim::training
