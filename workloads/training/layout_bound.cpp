#include "workloads/training/layout_bound.h"

#include <algorithm>
#include <vector>

#include "core/limits.h"
#include "workloads/training/exchange_estimate.h"
#include "workloads/training/step_outline.h"

namespace podsim::training {

LayoutBound::LayoutBound(const Fabric& fabric, const LibraryParameters& parameters, std::uint64_t seed,
                         const RunContext& context)
    : blueprint_(fabric.blueprint()), context_(context), library_(fabric, parameters, seed, context) {}

double LayoutBound::seconds(const TrainingJob& job, const RunSettings& settings, const AxisOrder& order) {
  return StepOutline(job.work(), job.plan).seconds([&](const Exchange& exchange) {
    const double estimate_s = estimated_exchange_s(exchange, job, blueprint_, order);
    return exchange.group < Group::data ? std::max(estimate_s, alone_s(job, exchange, settings)) : estimate_s;
  });
}

double LayoutBound::alone_s(const TrainingJob& job, const Exchange& exchange, const RunSettings& settings) {
  // An exchange that cannot run counts as free, so that its step is simulated and says why.
  if (exchange.bytes == 0 ||
      exchange.bytes * std::max(1.0, exchange.tokens) > static_cast<double>(limits::buffer_bytes))
    return 0;
  const std::uint32_t size = size_of(exchange.group, job.plan);
  const std::uint32_t stride = stride_of(exchange.group, job.plan);
  std::vector<Chip> chips;
  for (std::uint32_t rank = 0; chips.size() < size; rank += stride) chips.push_back(settings.chip_of(rank));
  const auto known = known_s_.try_emplace({exchange, chips});
  if (!known.second) return known.first->second;
  const CollectiveCall call = call_of(exchange, job, blueprint_, chips, size);
  if (candidates_for(call, library_.parameters()).empty()) return 0;
  return known.first->second = library_.run_alone(call, context_).simulation.outcome.time_s;
}

}  // namespace podsim::training
