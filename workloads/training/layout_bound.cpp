#include "workloads/training/layout_bound.h"

#include <cmath>

#include "core/limits.h"
#include "library/chooser.h"
#include "workloads/training/schedule.h"
#include "workloads/training/training.h"

namespace podsim {
namespace {

using training::Exchange;
using training::Group;

/// Between the ranks of a tensor, context or expert group.
std::uint32_t stride_of(Group group, const training::Plan& plan) {
  return group == Group::tensor ? 1 : group == Group::context ? plan.tp : plan.tp * plan.cp;
}

}  // namespace

LayoutBound::LayoutBound(const Fabric& fabric, const LibraryParameters& library, Scenario scenario, RunContext context)
    : fabric_(fabric),
      library_(library),
      scenario_(std::move(scenario)),
      context_(std::move(context)),
      healthy_(without_faults(fabric)) {}

double LayoutBound::seconds(const training::Plan& plan) {
  const Training& job = *scenario_.training;
  return step_floor_s(work_of(job.model, plan, job.chip), plan, [&](const Exchange& exchange) {
    const std::uint32_t size = size_of(exchange.group, plan);
    const std::uint32_t stride = stride_of(exchange.group, plan);
    const auto found = known_.try_emplace({exchange, size, stride});
    if (found.second) found.first->second = alone_s(exchange, size, stride);
    return found.first->second;
  });
}

/// Zero if it cannot run, since the step then says why.
double LayoutBound::alone_s(const Exchange& exchange, std::uint32_t size, std::uint32_t stride) const {
  if (exchange.bytes == 0 || exchange.bytes > static_cast<double>(limits::buffer_bytes)) return 0;
  const std::vector<Chip>& placed = scenario_.training->chips;
  std::vector<Chip> chips;
  for (std::uint32_t rank = 0; chips.size() < size; rank += stride)
    chips.push_back(placed.empty() ? rank : placed[rank]);
  Scenario alone = offered_collective(exchange.collective, {static_cast<std::uint64_t>(std::ceil(exchange.bytes))},
                                      chips, size, library_, fabric_.blueprint());
  if (alone.candidates.empty()) return 0;
  alone.seed = scenario_.seed;
  return forecast(healthy_ ? *healthy_ : fabric_, library_, alone, context_).outcome.time_s;
}

}  // namespace podsim
