#include "workloads/msccl/chunk_algorithm.h"

#include <fmt/format.h>

namespace podsim::msccl {

const Names& goal_names() {
  static const Names names{"all-reduce", "all-gather", "reduce-scatter", "all-to-all", "broadcast", "reduce", "custom"};
  return names;
}

std::optional<Collective> collective_of(Goal goal) {
  const auto index = find_name(goal_names()[static_cast<std::size_t>(goal)], collective_names());
  return index ? std::optional(static_cast<Collective>(*index)) : std::nullopt;
}

std::array<std::optional<StepIndex>, 3> ChunkAlgorithm::earlier_than(StepIndex step) const {
  return {step == block_of(step).first_step ? std::nullopt : std::optional(step - 1), steps[step].awaited,
          steps[step].sender};
}

std::string ChunkAlgorithm::describe(StepIndex step) const {
  const ThreadBlock& block = block_of(step);
  return fmt::format("rank {}, block {}, step {} ({})", block.rank, block.id, step - block.first_step,
                     steps[step].action->name);
}

}  // namespace podsim::msccl
