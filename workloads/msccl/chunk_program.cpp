#include "workloads/msccl/chunk_program.h"

#include "core/arithmetic.h"

namespace podsim::msccl {

Program program_of(const ChunkAlgorithm& algorithm, Bytes size, const std::vector<Chip>& chips) {
  Program program;
  if (size.count == 0) return program;
  program.stages.reserve(algorithm.steps.size());
  std::vector<StageId> stages(algorithm.steps.size());
  for (const StepIndex index : algorithm.order) {
    const ChunkStep& step = algorithm.steps[index];
    const ThreadBlock& block = algorithm.block_of(index);
    const Chip chip = chips[block.rank];
    // A step of no chunks still sends one byte, because its receiver waits for it.
    const Bytes message{std::max<std::uint64_t>(1, ceil_share(size.count, step.count, algorithm.chunks))};
    Stage stage = transfer_stage(chip, step.action->sends ? chips[*block.send_to] : chip, message);
    for (const auto& earlier : algorithm.earlier_than(index)) {
      if (earlier) stage.after.push_back(stages[*earlier]);
    }
    stages[index] = program.add(std::move(stage));
  }
  return program;
}

}  // namespace podsim::msccl
