#include "workloads/training/memory.h"

#include <algorithm>

#include "workloads/training/schedule.h"

namespace podsim::training {
namespace {

constexpr double optimizer_bytes = 12;  // a 32-bit weight and two moments

/// The most of the memory left over that a framework fills with what it does not need. It is assumed.
constexpr double spare_share_filled = 0.75;

/// Returns the peak memory of one chip of a pipeline stage, with or without what the framework could give up.
double stage_bytes(const Work& work, const Plan& plan, std::uint32_t stage, bool with_spare) {
  const double spare = with_spare ? 1 : 0;
  const double gradient_bytes = work.framework.gradient_bytes;
  const bool is_sharded = size_of(Group::data, plan) > 1;
  double state = 0;
  double gradients = 0;
  double working = 0;
  std::vector<double> kept(plan.virtual_stages);
  for (std::uint32_t chunk = stage; chunk < plan.chunks(); chunk += plan.pp) {
    for (const Unit& unit : work.chunks[chunk]) {
      // ZeRO 3 can make the 16-bit weights from the optimizer's as it gathers them.
      const double weight_bytes = plan.zero == 3 && is_sharded ? spare * value_bytes : value_bytes;
      state += optimizer_bytes * held_parameters(unit, plan, 1) + weight_bytes * held_parameters(unit, plan, 3);
      gradients += gradient_bytes * held_parameters(unit, plan, 2);
      // ZeRO 2 holds whole gradients for two units at a time, and ZeRO 3 holds whole weights for two units as well.
      // The second unit serves only the overlap.
      const double whole_bytes = (plan.zero >= 2 ? gradient_bytes : 0) + (plan.zero == 3 ? unit.weight_bytes : 0);
      const double units = is_sharded ? 1 + spare : 0;
      working = std::max(working, unit.working_bytes + spare * unit.spare_working_bytes +
                                      units * whole_bytes * (unit.dense_parameters + unit.expert_parameters));
      kept[chunk / plan.pp] += unit.kept_bytes + spare * unit.spare_kept_bytes;
    }
  }
  double activations = 0;
  double most = 0;
  for (const Pass& pass : schedule_of(shortened(plan), stage)) {
    activations += (pass.forward ? 1 : -1) * kept[pass.chunk / plan.pp];
    most = std::max(most, activations);
  }
  // Overlapping two micro-batches' passes takes one more forward pass in advance.
  if (plan.expert_overlap && plan.ep > 1) most += std::ranges::max(kept);
  // With one micro-batch, sharded gradients appear only as the activations are freed.
  if (!with_spare && plan.zero >= 2 && plan.micro_batches == 1) return state + working + std::max(gradients, most);
  return state + gradients + (working + most) * (1 + spare * work.framework.memory_reserve);
}

double largest_stage_bytes(const Work& work, const Plan& plan, bool with_spare) {
  double most = 0;
  for (std::uint32_t stage = 0; stage < plan.pp; ++stage)
    most = std::max(most, stage_bytes(work, plan, stage, with_spare));
  return most;
}

}  // namespace

double memory_bytes(const Work& work, const Plan& plan) { return largest_stage_bytes(work, plan, false); }

double peak_memory_bytes(const Work& work, const Plan& plan, double capacity_bytes) {
  const double needed = memory_bytes(work, plan);
  return std::min(largest_stage_bytes(work, plan, true),
                  needed + spare_share_filled * std::max(0.0, capacity_bytes - needed));
}

std::uint32_t default_micro_batch(const TrainingJob& job) {
  constexpr std::uint32_t most = 64;
  if (job.plan.pp > 1) return 1;
  TrainingJob trial = job;
  trial.plan.recompute = Recompute::none;
  trial.plan.sequence_parallel = true;
  trial.framework.holds_gathered_inputs = false;
  const Work of_one = trial.work();
  double sequence_bytes = 0;
  for (const Unit& unit : of_one.chunks.front())
    sequence_bytes += unit.kept_bytes + unit.working_bytes + unit.spare_kept_bytes;
  trial.plan = job.plan;
  const double memory = job.chip.memory.real();
  const std::uint64_t least_micro_batches = job.plan.expert_overlap ? 2 : 1;
  std::uint32_t& size = trial.plan.micro_batch;
  for (size = most; size > 1; --size) {
    if (job.plan.micro_batches % size == 0 && job.plan.micro_batches / size >= least_micro_batches &&
        size * sequence_bytes <= memory / 2 && memory_bytes(trial.work(), trial.plan) <= memory)
      break;
  }
  return size;
}

}  // namespace podsim::training
