#include "workloads/training/recomputation.h"

#include <algorithm>

namespace podsim::training {
namespace {

/// Returns the share of a result that the backward pass computes again.
double share_recomputed(std::uint8_t result, const Plan& plan, const Framework& framework) {
  if (plan.recompute == Recompute::none) return 0;
  if (plan.recompute == Recompute::full) return (plan.keep & result) == 0 ? 1 : 0;
  if (!framework.selects_operators) return 0;
  return result == 0 ? 1 : result == result::context ? 0 : 0.5;
}

}  // namespace

void apply_recomputation(const LayerRecord& layer, const Plan& plan, const Framework& framework, Unit& unit) {
  const bool is_selective = plan.recompute == Recompute::selective;
  const bool repeats_core = is_selective && !framework.selects_operators;
  const auto is_pruned = [&](std::uint8_t result) {
    return result == result::mlp_out && framework.prunes_recomputation && !layer.needs_last_result;
  };
  Tasks again;
  for (const LayerRecord::ForwardTask& forward : layer.forward) {
    unit.forward.push_back(forward.task);
    if (is_pruned(forward.result)) continue;
    const double share =
        repeats_core && forward.result == result::context ? 1 : share_recomputed(forward.result, plan, framework);
    // Either kind of selective recomputation keeps what was received.
    const std::optional<Exchange> exchange = is_selective ? std::nullopt : forward.task.exchange;
    if (share > 0 && (exchange || forward.task.compute_s > 0))
      again.push_back({"recompute", share * forward.task.compute_s, exchange});
  }
  unit.backward.insert(unit.backward.begin(), again.begin(), again.end());

  const bool starts_from_input = share_recomputed(0, plan, framework) > 0;
  double needed_bytes = layer.score_bytes;
  unit.kept_bytes = starts_from_input ? layer.input_bytes : 0;
  for (const LayerRecord::Activation& activation : layer.activations) {
    if (activation.is_needed) needed_bytes += activation.bytes;
    if (activation.is_needed || (starts_from_input && !is_pruned(activation.result)))
      unit.kept_bytes += (1 - share_recomputed(activation.result, plan, framework)) * activation.bytes;
  }
  if (!repeats_core) unit.kept_bytes += (1 - share_recomputed(result::context, plan, framework)) * layer.score_bytes;
  unit.working_bytes = std::max(0.0, needed_bytes - unit.kept_bytes + (starts_from_input ? layer.input_bytes : 0));
  // The results of elementwise operators are so cheap to make again that they are stored only if memory allows.
  (starts_from_input ? unit.spare_working_bytes : unit.spare_kept_bytes) += layer.elementwise_bytes;
}

}  // namespace podsim::training
