#include "workloads/training/step_outline.h"

#include <algorithm>

#include "workloads/training/buckets.h"

namespace podsim::training {
namespace {

/// The forward pass takes at most a third of a micro-batch's time.
constexpr double forward_share = 1.0 / 3;

double chunk_compute_s(const std::vector<Unit>& units) {
  double seconds = 0;
  for (const Unit& unit : units) {
    for (const Task& task : unit.forward) seconds += task.compute_s;
    for (const Task& task : unit.backward) seconds += task.compute_s;
  }
  return seconds;
}

}  // namespace

StepOutline::StepOutline(const Work& work, const Plan& plan)
    : plan_(plan), framework_(work.framework), boundary_bytes_(work.boundary_bytes) {
  // A stage waits for the first micro-batch to reach it, runs all its own passes, and the last one travels back.
  std::vector<double> chunk_s(plan.chunks());
  std::ranges::transform(work.chunks, chunk_s.begin(), chunk_compute_s);
  const auto micro_batches = static_cast<double>(plan.micro_batches);
  std::uint32_t busiest = 0;
  double longest_s = 0;
  double before_s = 0;
  for (std::uint32_t stage = 0; stage < plan.pp; before_s += chunk_s[stage++]) {
    double own_s = 0;
    for (std::size_t chunk = stage; chunk < chunk_s.size(); chunk += plan.pp) own_s += chunk_s[chunk];
    if (before_s + micro_batches * own_s <= longest_s) continue;
    longest_s = before_s + micro_batches * own_s;
    busiest = stage;
    own_share_ = own_s / longest_s;
  }

  for (std::uint32_t chunk = 0; chunk < plan.chunks(); ++chunk) {
    const bool is_own = chunk % plan.pp == busiest;
    if (!is_own && chunk > busiest) continue;
    if (is_own) buckets_ += static_cast<double>(buckets_of(work.chunks[chunk], plan, framework_).size());
    for (const Unit& unit : work.chunks[chunk]) {
      add_tasks(unit.forward, is_own ? micro_batches : 1);
      add_tasks(unit.backward, is_own ? micro_batches : 1);
      if (is_own) add_own_unit(unit);
    }
  }
  optimizer_s_ = optimizer_parameters_ * work.update_s;
}

void StepOutline::add_tasks(const Tasks& tasks, double times) {
  for (const Task& task : tasks) {
    if (!task.exchange) {
      alone_s_ += times * task.compute_s;
      continue;
    }
    auto like = std::ranges::find_if(exchanges_, [&](const CountedTask& other) {
      return other.compute_s == task.compute_s && other.exchange == task.exchange;
    });
    if (like == exchanges_.end()) like = exchanges_.insert(like, {*task.exchange, task.compute_s});
    like->times += times;
  }
}

void StepOutline::add_own_unit(const Unit& unit) {
  dense_parameters_ += unit.dense_parameters;
  expert_parameters_ += unit.expert_parameters;
  dense_weight_bytes_ += unit.weight_bytes * unit.dense_parameters;
  expert_weight_bytes_ += unit.weight_bytes * unit.expert_parameters;
  optimizer_parameters_ += held_parameters(unit, plan_, 1);
}

double StepOutline::data_s(const ExchangeTime& time_of, double passes_s) const {
  if (buckets_ == 0) return 0;
  const auto all_buckets_s = [&](Group group, Collective collective, double bytes) {
    return buckets_ * time_of({group, collective, bytes / buckets_});
  };
  const double dense_bytes = framework_.gradient_bytes * dense_parameters_;
  const double expert_bytes = framework_.gradient_bytes * expert_parameters_;
  const Collective reduction = plan_.zero == 0 ? Collective::all_reduce : Collective::reduce_scatter;
  const double gather_s = plan_.zero == 0
                              ? 0
                              : all_buckets_s(Group::data, Collective::all_gather, dense_weight_bytes_) +
                                    all_buckets_s(Group::expert_data, Collective::all_gather, expert_weight_bytes_);
  const double reduce_s =
      all_buckets_s(Group::data, reduction, dense_bytes) + all_buckets_s(Group::expert_data, reduction, expert_bytes);
  const double replicas_s =
      all_buckets_s(Group::replica, Collective::all_reduce, dense_bytes / size_of(Group::data, plan_)) +
      all_buckets_s(Group::expert_replica, Collective::all_reduce, expert_bytes / size_of(Group::expert_data, plan_));

  // An interleaved stage runs a round of micro-batches through each chunk before it needs the next chunk's weights.
  const double rounds = (1.0 + plan_.pp * (plan_.virtual_stages - 1.0)) / plan_.virtual_stages;
  const double forward_s = forward_share * passes_s;
  const double backward_s = passes_s - forward_s;
  const auto exposed_s = [&](double queue_s, double beside_s) {
    return std::max(queue_s - beside_s, framework_.overlap_cost * std::min(queue_s, beside_s));
  };
  const double each_backward_s = (plan_.zero == 3 ? gather_s : 0) + (plan_.zero >= 2 ? reduce_s : 0);
  const double each_s = exposed_s(plan_.zero == 3 ? gather_s : 0, forward_s) + exposed_s(each_backward_s, backward_s);
  const double last_s = (plan_.zero == 3 ? gather_s : 0) + reduce_s + (framework_.replica_overlap ? replicas_s : 0);
  return static_cast<double>(plan_.micro_batches - 1) * each_s +
         std::max(gather_s / buckets_, exposed_s(gather_s, rounds * forward_s)) +
         std::max(reduce_s / buckets_, exposed_s(last_s, rounds * backward_s)) +
         (framework_.replica_overlap ? 0 : replicas_s);
}

double StepOutline::seconds(const ExchangeTime& time_of) const {
  double tasks_s = alone_s_;
  for (const CountedTask& task : exchanges_) {
    const double exchange_s = time_of(task.exchange);
    const double slowed_s = task.compute_s + framework_.overlap_cost * std::min(task.compute_s, exchange_s);
    tasks_s += task.times * std::max(slowed_s, exchange_s);
  }
  // The first micro-batch's sends go down the pipeline and the last one's come back, and no stage sends two at once.
  const double send_s = time_of({Group::next_stage, Collective::send_recv, boundary_bytes_});
  const double sending_s = static_cast<double>(plan_.micro_batches) * plan_.virtual_stages * send_s;
  return std::max(tasks_s + 2 * (plan_.pp - 1.0) * send_s, sending_s) + data_s(time_of, own_share_ * tasks_s) +
         optimizer_s_;
}

}  // namespace podsim::training
