#include "workloads/training/memory.h"

#include <algorithm>

#include "workloads/training/schedule.h"

namespace podsim::training {
namespace {

constexpr double optimizer_bytes = 12;  // a 32-bit weight and two moments

/// Returns the peak memory of one chip of a pipeline stage.
double stage_bytes(const Work& work, const Plan& plan, std::uint32_t stage) {
  // ZeRO 2 holds whole gradients for two units at a time, and ZeRO 3 holds whole weights for two units as well.
  const double copies = plan.zero < 2 || size_of(Group::data, plan) == 1 ? 0 : 2.0 * (plan.zero - 1);
  double state = 0;
  double working = 0;
  std::vector<double> kept(plan.virtual_stages);
  for (std::uint32_t chunk = stage; chunk < plan.chunks(); chunk += plan.pp) {
    for (const Unit& unit : work.chunks[chunk]) {
      state += optimizer_bytes * held_parameters(unit, plan, 1) +
               value_bytes * (held_parameters(unit, plan, 2) + held_parameters(unit, plan, 3));
      const double whole = value_bytes * (unit.dense_parameters + unit.expert_parameters);
      working = std::max(working, unit.working_bytes + copies * whole);
      kept[chunk / plan.pp] += unit.kept_bytes;
    }
  }
  double activations = 0;
  double most = 0;
  for (const Pass& pass : schedule_of(shortened(plan), stage)) {
    activations += (pass.forward ? 1 : -1) * kept[pass.chunk / plan.pp];
    most = std::max(most, activations);
  }
  return state + working + most;
}

}  // namespace

double memory_bytes(const Work& work, const Plan& plan) {
  double most = 0;
  for (std::uint32_t stage = 0; stage < plan.pp; ++stage) most = std::max(most, stage_bytes(work, plan, stage));
  return most;
}

std::uint32_t default_micro_batch(const Model& model, const Plan& plan, const Accelerator& chip) {
  constexpr std::uint32_t most = 64;
  if (plan.pp > 1) return 1;
  Plan trial = plan;
  trial.recompute = Recompute::none;
  trial.sequence_parallel = true;
  const Work of_one = work_of(model, trial, chip);
  double sequence_bytes = 0;
  for (const Unit& unit : of_one.chunks.front()) sequence_bytes += unit.kept_bytes;
  trial = plan;
  for (trial.micro_batch = most; trial.micro_batch > 1; --trial.micro_batch) {
    if (plan.micro_batches % trial.micro_batch == 0 && trial.micro_batch * sequence_bytes <= chip.memory.real() / 2 &&
        memory_bytes(work_of(model, trial, chip), trial) <= chip.memory.real())
      break;
  }
  return trial.micro_batch;
}

}  // namespace podsim::training
