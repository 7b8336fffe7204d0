// Derives each chip's work from a model and a plan, operator by operator.
#pragma once

#include "workloads/training/model.h"
#include "workloads/training/operators.h"
#include "workloads/training/work.h"

namespace podsim::training {

/// What is trained, on what kind of chip, with which software, and how it is laid out.
struct TrainingJob {
  Model model;
  Accelerator chip;
  Framework framework;
  Plan plan;
  bool synthesizes = false;  // whether its collectives run as `optimal`

  /// Returns the tasks, parameters and activations of one chip for one micro-batch.
  Work work() const;
};

}  // namespace podsim::training
