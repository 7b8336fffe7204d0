#include "workloads/training/layout_bound.h"

#include <vector>

#include "core/limits.h"
#include "workloads/training/schedule.h"

namespace podsim::training {

LayoutBound::LayoutBound(const Fabric& fabric, const LibraryParameters& parameters, const RunSettings& settings,
                         const RunContext& context)
    : blueprint_(fabric.blueprint()),
      settings_(settings),
      context_(context),
      library_(fabric, parameters, settings.seed, context) {}

double LayoutBound::seconds(const TrainingJob& job) {
  return step_bound_s(job.work(), job.plan, [&](const Exchange& exchange) {
    const std::uint32_t size = size_of(exchange.group, job.plan);
    const std::uint32_t stride = stride_of(exchange.group, job.plan);
    const auto found = known_s_.try_emplace({exchange, size, stride});
    if (found.second) found.first->second = alone_s(job, exchange, size, stride);
    return found.first->second;
  });
}

double LayoutBound::alone_s(const TrainingJob& job, const Exchange& exchange, std::uint32_t size,
                            std::uint32_t stride) {
  // An exchange that cannot run counts as free, so that its step is simulated and says why.
  if (exchange.bytes == 0 || exchange.bytes > static_cast<double>(limits::buffer_bytes)) return 0;
  std::vector<Chip> chips;
  for (std::uint32_t rank = 0; chips.size() < size; rank += stride) chips.push_back(settings_.chip_of(rank));
  const CollectiveCall call = call_of(exchange, job, blueprint_, chips, size);
  if (candidates_for(call, library_.parameters()).empty()) return 0;
  return library_.run_alone(call, context_).simulation.outcome.time_s;
}

}  // namespace podsim::training
