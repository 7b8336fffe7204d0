// Estimates the peak memory of a chip in training: weights, gradients, Adam's state, and the activations of the
// micro-batches in flight. The framework's reserve stands for fragmentation and the libraries' own buffers.
#pragma once

#include "workloads/training/roofline.h"

namespace podsim::training {

/// Returns the peak memory of a chip in the pipeline stage that needs the most.
double memory_bytes(const Work& work, const Plan& plan);

/// Returns the default number of sequences in a micro-batch, given a job whose micro-batches have one sequence each. A
/// pipeline gets 1, for the smallest bubble. Any other plan gets the largest size that fits and whose activations, if
/// none were recomputed, would take at most half the memory: a longer pass hides more of the data-parallel traffic.
std::uint32_t default_micro_batch(const TrainingJob& job);

}  // namespace podsim::training
