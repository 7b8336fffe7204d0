#include "workloads/training/schedule.h"

#include <algorithm>

namespace podsim::training {

std::vector<Pass> schedule_of(const Plan& plan, std::uint32_t stage) {
  const auto count = static_cast<std::uint32_t>(plan.micro_batches);
  // Micro-batches pass each chunk in rounds of `pp`. The first round also takes the remainder.
  const std::uint32_t first_round = std::min(count, plan.pp + count % plan.pp);
  std::vector<Pass> forward;
  std::vector<Pass> backward;
  for (std::uint32_t first = 0, end = first_round; first < count; first = end, end += plan.pp) {
    for (std::uint32_t virtual_stage = 0; virtual_stage < plan.virtual_stages; ++virtual_stage) {
      for (std::uint32_t micro_batch = first; micro_batch < end; ++micro_batch) {
        forward.push_back({true, virtual_stage * plan.pp + stage, micro_batch});
        backward.push_back({false, (plan.virtual_stages - 1 - virtual_stage) * plan.pp + stage, micro_batch});
      }
    }
  }
  const std::size_t later_stages = plan.pp - 1 - stage;
  const std::size_t warm_up =
      plan.virtual_stages == 1 ? later_stages : 2 * later_stages + (plan.virtual_stages - 1) * first_round;
  std::vector<Pass> passes;
  for (std::size_t index = 0; index < forward.size() + warm_up; ++index) {
    if (index < forward.size()) passes.push_back(forward[index]);
    if (index >= warm_up) passes.push_back(backward[index - warm_up]);
  }
  return passes;
}

Plan shortened(Plan plan) {
  const std::uint64_t rounds = plan.pp == 1 ? 3 : 2;  // the first and the last micro-batch are unlike the rest
  plan.micro_batches = std::min(plan.micro_batches, rounds * plan.pp + plan.micro_batches % plan.pp);
  return plan;
}

double compute_bound_s(const Work& work, const Plan& plan) {
  return step_bound_s(work, plan, [](const Exchange&) { return 0.0; });
}

double step_bound_s(const Work& work, const Plan& plan, const std::function<double(const Exchange&)>& least_s) {
  std::vector<double> chunk_s(plan.chunks());
  for (std::size_t chunk = 0; chunk < chunk_s.size(); ++chunk) {
    for (const Unit& unit : work.chunks[chunk]) {
      for (const Tasks* tasks : {&unit.forward, &unit.backward}) {
        for (const Task& task : *tasks)
          chunk_s[chunk] += std::max(task.compute_s, task.exchange ? least_s(*task.exchange) : 0);
      }
    }
  }
  double bound_s = 0;
  double before_s = 0;
  for (std::uint32_t stage = 0; stage < plan.pp; before_s += chunk_s[stage++]) {
    double own_s = 0;
    for (std::size_t chunk = stage; chunk < chunk_s.size(); chunk += plan.pp) own_s += chunk_s[chunk];
    bound_s = std::max(bound_s, before_s + static_cast<double>(plan.micro_batches) * own_s);
  }
  return bound_s;
}

}  // namespace podsim::training
