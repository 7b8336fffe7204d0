// The most that any chip holds: weights, gradients, Adam's state, and the activations of the micro-batches under way.
// Fragmentation and the libraries' own buffers are left out.
#pragma once

#include "workloads/training/roofline.h"

namespace podsim::training {

double memory_bytes(const Work& work, const Plan& plan);

/// For a plan whose micro-batches have one sequence each. In a pipeline it is 1, for the smallest bubble. Otherwise it
/// is the largest that fits and whose activations, if none were recomputed, would take at most half the memory: a
/// longer pass hides more of the data-parallel traffic.
std::uint32_t usual_micro_batch(const Model& model, const Plan& plan, const Accelerator& chip);

}  // namespace podsim::training
