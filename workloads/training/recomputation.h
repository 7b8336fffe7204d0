// Decides what a layer's backward pass computes again, and so what the layer stores.
#pragma once

#include <cstdint>
#include <vector>

#include "workloads/training/work.h"

namespace podsim::training {

/// A layer as it would run without recomputation. Each `result` is a bit of plan.h's, or 0 for what cannot be kept.
struct LayerRecord {
  /// A task of the forward pass, and the result that it serves.
  struct ForwardTask {
    Task task;
    std::uint8_t result = 0;
  };

  /// A tensor of the forward pass.
  struct Activation {
    double bytes = 0;
    std::uint8_t result = 0;
    bool is_needed = true;  // by the backward pass; if it is not, it is stored only to spare recomputation
  };

  std::vector<ForwardTask> forward;
  std::vector<Activation> activations;
  double input_bytes = 0;          // the layer's input, which is also among the activations
  double score_bytes = 0;          // what attention's core stores for itself, which is not among them
  double elementwise_bytes = 0;    // the outputs of norms and activation functions, which are not among them either
  bool needs_last_result = false;  // the backward pass reads `mlp_out`, as a router's gradient does
};

/// Fills in the unit's forward tasks and its bytes, and puts what is computed again before its backward tasks.
void apply_recomputation(const LayerRecord& layer, const Plan& plan, const Framework& framework, Unit& unit);

}  // namespace podsim::training
