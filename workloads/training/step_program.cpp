#include "workloads/training/step_program.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <tuple>

#include "core/error.h"
#include "core/limits.h"
#include "workloads/training/schedule.h"

namespace podsim::training {
namespace {

using Stages = std::vector<StageId>;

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

Stages both(Stages one, const Stages& other) {
  for (const StageId id : other) {
    if (std::ranges::count(one, id) == 0) one.push_back(id);
  }
  return one;
}

Activity activity_of(Group group) {
  return group == Group::tensor ? Activity::tensor : group == Group::context ? Activity::context : Activity::expert;
}

struct Repeated : Task {
  std::uint32_t times = 1;
};

/// Joins the task to a like one if there is any, since the order within a pass does not change its length.
void join(std::vector<Repeated>& tasks, const Task& task) {
  for (Repeated& other : tasks) {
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

/// A pipeline stage, as far as it has been built.
struct Lane {
  std::vector<Pass> passes;
  std::size_t next = 0;
  Stages front;                   // what its next task follows
  Stages front_before;            // what its last unit followed
  Stages data;                    // the end of its queue of gathers and reductions
  std::array<Stages, 2> sends;    // the same for its sends, backward and forward
  std::deque<Stages> reductions;  // that it has not waited for
};

/// What one chunk hands another.
struct Handover {
  Stages computed;
  Stages arrived;
};

class Builder {
 public:
  Builder(const Step& step, ExchangePrograms& exchanges, bool joins)
      : work_(step.work), plan_(step.plan), exchanges_(exchanges), joins_(joins), lanes_(plan_.pp) {
    if (plan_.micro_batches * plan_.chunks() > most_stages / 2) refuse_size();
    built_.waits.resize(plan_.pp);
    for (std::uint32_t stage = 0; stage < plan_.pp; ++stage) begin(stage, step.late);
  }

  StepProgram build() {
    // A stage must come after those that it follows, so each lane goes on only as far as its inputs are there.
    for (bool moved = true; std::exchange(moved, false);) {
      for (std::uint32_t stage = 0; stage < plan_.pp; ++stage) {
        while (add_next_pass(stage)) moved = true;
      }
    }
    for (std::uint32_t stage = 0; stage < plan_.pp; ++stage) {
      ensure(lanes_[stage].next == lanes_[stage].passes.size(), "the pipeline's schedule waits for itself");
      await(stage, lanes_[stage].data, Activity::data);
    }
    if (work_.tied_bytes > 0 && plan_.pp > 1) add_tied_gradients();
    for (std::uint32_t stage = 0; stage < plan_.pp; ++stage) add_optimizer(stage);
    return std::move(built_);
  }

 private:
  StageId add_delay(std::uint32_t stage, std::string_view name, double seconds) {
    Stage delay = exchanges_.delay_of(stage);
    delay.name = name;
    delay.wait = time_of(seconds);
    delay.after = lanes_[stage].front;
    built_.repeats.push_back({stage});
    return built_.program.add(std::move(delay));
  }

  Stages add_exchange(std::uint32_t stage, const Exchange& exchange, const Stages& after, std::uint32_t times = 1) {
    if (size_of(exchange.group, plan_) == 1 || exchange.bytes == 0) return after;
    const ExchangePrograms::Entry& entry = exchanges_.of(exchange, stage);
    Stages last = built_.program.append(entry.program, after);
    for (std::uint32_t index = 0; index < entry.program.stages.size(); ++index) {
      Time& wait = built_.program.stages[built_.repeats.size()].wait;
      wait = wait * times;
      built_.repeats.push_back({entry.first_class + index, times});
    }
    return last;
  }

  void note(std::uint32_t stage, const Stages& stages, Activity activity) {
    for (const StageId id : stages) built_.waits[stage].push_back({id, activity});
  }

  void await(std::uint32_t stage, const Stages& stages, Activity activity) {
    note(stage, stages, activity);
    lanes_[stage].front = both(lanes_[stage].front, stages);
  }

  void add_tasks(std::uint32_t stage, const std::vector<Repeated>& tasks) {
    for (const Repeated& task : tasks) {
      Stages computed;
      Stages exchanged;
      if (task.compute_s > 0) computed = {add_delay(stage, task.name, task.compute_s * task.times)};
      if (task.exchange) exchanged = add_exchange(stage, *task.exchange, lanes_[stage].front, task.times);
      note(stage, computed, Activity::compute);
      if (task.exchange) note(stage, exchanged, activity_of(task.exchange->group));
      lanes_[stage].front = both(computed, exchanged);
    }
    if (built_.program.stages.size() > most_stages) refuse_size();
  }

  /// Puts a unit's weights or gradients in the lane's queue.
  const Stages& add_data(std::uint32_t stage, const Unit& unit, Collective collective, const Stages& after) {
    Stages& queue = lanes_[stage].data;
    queue = add_exchange(stage, {Group::data, collective, value_bytes * unit.dense_parameters}, both(queue, after));
    queue = add_exchange(stage, {Group::expert_data, collective, value_bytes * unit.expert_parameters}, queue);
    return queue;
  }

  bool has_replicas() const { return size_of(Group::data, plan_) > 1; }

  void begin(std::uint32_t stage, const std::map<Chip, Time>& late) {
    Lane& lane = lanes_[stage];
    lane.passes = schedule_of(plan_, stage);
    Time latest;
    for (const Chip chip : exchanges_.delay_of(stage).members(0)) {
      if (const auto found = late.find(chip); found != late.end()) latest = std::max(latest, found->second);
    }
    if (latest > Time{}) await(stage, {add_delay(stage, "late rank", latest.seconds())}, Activity::bubble);
    lane.front_before = lane.front;
    if (plan_.zero == 0 || plan_.zero == 3 || !has_replicas()) return;
    for (std::uint32_t chunk = stage; chunk < plan_.chunks(); chunk += plan_.pp) {
      for (const Unit& unit : work_.chunks[chunk])
        gathered_[&unit] = add_data(stage, unit, Collective::all_gather, lane.front);
    }
  }

  /// Two units' gradients may wait to be reduced, if whole gradients are not kept anyway.
  void add_reduction(std::uint32_t stage, const Unit& unit) {
    Lane& lane = lanes_[stage];
    const Collective collective = plan_.zero == 0 ? Collective::all_reduce : Collective::reduce_scatter;
    const Stages& reduced = add_data(stage, unit, collective, lane.front);
    if (plan_.zero < 2) return;
    lane.reductions.push_back(reduced);
    if (lane.reductions.size() < 2) return;
    await(stage, lane.reductions.front(), Activity::data);
    lane.reductions.pop_front();
  }

  void collect(const Tasks& more, std::vector<Repeated>& tasks) const {
    for (const Task& task : more) {
      if (joins_) {
        join(tasks, task);
      } else {
        tasks.push_back({task});
      }
    }
  }

  void add_units(std::uint32_t stage, const Pass& pass) {
    const bool gathers =
        has_replicas() && (plan_.zero == 3 || (plan_.zero > 0 && pass.forward && pass.micro_batch == 0));
    const bool reduces =
        has_replicas() && !pass.forward && (plan_.zero >= 2 || pass.micro_batch + 1 == plan_.micro_batches);
    const std::vector<Unit>& units = work_.chunks[pass.chunk];
    const auto unit_at = [&](std::size_t index) -> const Unit& {
      return units[pass.forward ? index : units.size() - 1 - index];
    };
    // ZeRO 3 fetches a unit's weights while the unit before it runs.
    const auto fetch = [&](std::size_t index, const Stages& after) {
      if (gathers && plan_.zero == 3 && index < units.size())
        gathered_[&unit_at(index)] = add_data(stage, unit_at(index), Collective::all_gather, after);
    };
    Lane& lane = lanes_[stage];
    fetch(0, lane.front_before);
    std::vector<Repeated> tasks;
    for (std::size_t index = 0; index < units.size(); ++index) {
      const Unit& unit = unit_at(index);
      if (gathers) await(stage, gathered_.at(&unit), Activity::data);
      fetch(index + 1, lane.front);
      collect(pass.forward ? unit.forward : unit.backward, tasks);
      if (!gathers && !reduces && index + 1 < units.size()) continue;
      lane.front_before = lane.front;
      add_tasks(stage, std::exchange(tasks, {}));
      if (reduces) add_reduction(stage, unit);
    }
  }

  /// Returns whether it could.
  bool add_next_pass(std::uint32_t stage) {
    Lane& lane = lanes_[stage];
    if (lane.next == lane.passes.size()) return false;
    const Pass pass = lane.passes[lane.next];
    const std::uint32_t last = plan_.chunks() - 1;
    if (pass.chunk != (pass.forward ? 0 : last)) {
      const auto input = handovers_.extract({pass.forward, pass.chunk, pass.micro_batch});
      if (!input) return false;
      note(stage, input.mapped().computed, Activity::bubble);
      await(stage, input.mapped().arrived, Activity::pipeline);
    }
    add_units(stage, pass);
    if (pass.chunk != (pass.forward ? last : 0)) add_send(stage, pass);
    ++lane.next;
    return true;
  }

  void add_send(std::uint32_t stage, const Pass& pass) {
    Lane& lane = lanes_[stage];
    Stages& queue = lane.sends[pass.forward ? 1 : 0];
    const Exchange send{pass.forward ? Group::next_stage : Group::stage_before, Collective::send_recv,
                        work_.boundary_bytes};
    queue = work_.boundary_bytes > 0 ? add_exchange(stage, send, both(queue, lane.front)) : lane.front;
    handovers_[{pass.forward, pass.forward ? pass.chunk + 1 : pass.chunk - 1, pass.micro_batch}] = {lane.front, queue};
  }

  void add_tied_gradients() {
    const Stages ready = both(lanes_.front().front, lanes_.back().front);
    const double bytes = work_.tied_bytes / (plan_.zero == 0 ? 1 : size_of(Group::data, plan_));
    const Stages summed = add_exchange(0, {Group::ends, Collective::all_reduce, bytes}, ready);
    for (const std::uint32_t stage : {0U, plan_.pp - 1}) {
      note(stage, ready, Activity::bubble);
      await(stage, summed, Activity::pipeline);
    }
  }

  void add_optimizer(std::uint32_t stage) {
    double updated = 0;
    for (std::uint32_t chunk = stage; chunk < plan_.chunks(); chunk += plan_.pp) {
      for (const Unit& unit : work_.chunks[chunk]) updated += held_parameters(unit, plan_, 1);
    }
    add_tasks(stage, {Repeated{{"optimizer", updated * work_.update_s}}});
  }

  const Work& work_;
  const Plan& plan_;
  ExchangePrograms& exchanges_;
  bool joins_;
  std::vector<Lane> lanes_;
  std::map<const Unit*, Stages> gathered_;                                        // the latest gather of its weights
  std::map<std::tuple<bool, std::uint32_t, std::uint32_t>, Handover> handovers_;  // by the pass that takes it
  StepProgram built_;
};

}  // namespace

StepProgram build_step(const Step& step, ExchangePrograms& exchanges, bool joins) {
  return Builder(step, exchanges, joins).build();
}

}  // namespace podsim::training
