// The order of a stage's passes: one forward, one backward (1F1B), interleaved if it has several chunks, after
// Narayanan et al. (SC 2021). With 3 stages and 4 micro-batches:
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

struct Pass {
  bool forward = true;
  std::uint32_t chunk = 0;
  std::uint32_t micro_batch = 0;
};

std::vector<Pass> schedule_of(const Plan& plan, std::uint32_t stage);

/// The same plan with no more micro-batches than it takes to fill the pipeline and run it steadily. Those left out are
/// a multiple of the stages, which is the schedule's period.
Plan shortened(Plan plan);

/// No network could make the step shorter: a stage waits for the first micro-batch to reach it, computes all of its
/// own, and the last one goes back.
double compute_floor_s(const Work& work, const Plan& plan);

/// The same, if the exchanges within a pass take at least that long.
double step_floor_s(const Work& work, const Plan& plan, const std::function<double(const Exchange&)>& least_s);

}  // namespace podsim::training
