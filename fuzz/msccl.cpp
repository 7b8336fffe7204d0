// Fuzzes the reader of MSCCL algorithms. An accepted algorithm must become a program with a stage for each step.
#include <numeric>

#include "fuzz/target.h"
#include "workloads/msccl/chunk_program.h"
#include "workloads/msccl/msccl_file.h"

void podsim::fuzz(std::string_view input) {
  const auto algorithm = unless_refused([&] { return msccl::parse_msccl(input, "algorithm"); });
  if (!algorithm) return;
  std::vector<Chip> chips(algorithm->ranks());
  std::iota(chips.begin(), chips.end(), 0);
  const Program program = msccl::unsliced_program(*algorithm, {1U << 20}, chips);
  ensure(program.stages.size() == algorithm->steps.size(), "a step was lost");
}
