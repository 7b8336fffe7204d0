// The pipeline schedule, and lower bounds on a step's time that follow from it. A stage alternates one forward and one
// backward pass (1F1B), interleaved if it has several chunks, after Narayanan et al. (SC 2021). With 3 stages and 4
// micro-batches:
//
//     stage 0:  F0 F1 F2       B0 F3 B1    B2    B3
//     stage 1:     F0 F1    B0 F2 B1 F3 B2    B3
//     stage 2:        F0 B0 F1 B1 F2 B2 F3 B3
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "workloads/training/work.h"

namespace podsim::training {

/// One micro-batch's forward or backward pass through one chunk of the model.
struct Pass {
  bool forward = true;
  std::uint32_t chunk = 0;
  std::uint32_t micro_batch = 0;
};

/// Lists the passes of a pipeline stage in the order in which it runs them.
std::vector<Pass> schedule_of(const Plan& plan, std::uint32_t stage);

/// Returns `plan` with no more micro-batches than it takes to fill the pipeline and run it steadily. The number left
/// out is a multiple of the number of stages, which is the schedule's period.
Plan shortened(Plan plan);

/// Returns a lower bound on the step's time on any network: a stage waits for the first micro-batch to reach it,
/// computes all its own passes, and the last micro-batch travels back.
double compute_bound_s(const Work& work, const Plan& plan);

/// Like compute_bound_s, but each exchange within a pass takes at least `least_s(exchange)` seconds.
double step_bound_s(const Work& work, const Plan& plan, const std::function<double(const Exchange&)>& least_s);

}  // namespace podsim::training
