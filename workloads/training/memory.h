// Estimates the peak memory of a chip in training: weights, gradients, Adam's state, and the activations of the
// micro-batches in flight. A framework also holds memory that it would give up if it ran short: its allocator's cache,
// the loss's temporaries, the results of elementwise operators, and copies that spare it a collective.
#pragma once

#include "workloads/training/roofline.h"

namespace podsim::training {

/// Returns the least memory with which the pipeline stage that needs the most can run. It decides whether a plan fits.
double memory_bytes(const Work& work, const Plan& plan);

/// Returns the peak that would be measured on a chip with `capacity_bytes`. It exceeds that only if the plan does not
/// fit.
double peak_memory_bytes(const Work& work, const Plan& plan, double capacity_bytes);

/// Returns the default number of sequences in a micro-batch, given a job whose micro-batches have one sequence each. A
/// pipeline gets 1, for the smallest bubble. Any other plan gets the largest size that fits and whose activations, if
/// none were recomputed, would take at most half the memory: a longer pass hides more of the data-parallel traffic.
std::uint32_t default_micro_batch(const TrainingJob& job);

}  // namespace podsim::training
