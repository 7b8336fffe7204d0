// Reads a training step's keys into a model, a chip and a plan, and runs that step on a fabric.
#pragma once

#include <cstdint>

#include "library/collective_library.h"
#include "settings/point.h"
#include "workloads/run_settings.h"
#include "workloads/training/roofline.h"
#include "workloads/training/step.h"

namespace podsim::training {

/// What is trained, on what kind of chip, and how it is laid out.
struct TrainingJob {
  Model model;
  Accelerator chip;
  Plan plan;

  Work work() const { return work_of(model, plan, chip); }
};

/// Throws an InputError if the point asks for the packet engine, which runs no training step.
void require_flow_engine(const Point& point);

/// Throws an InputError if the system lacks one of the chip's figures.
Accelerator read_accelerator(const Point& point);

/// Throws an InputError if the layout does not suit the model, the ranks or the batch.
TrainingJob read_training_job(const Point& point, std::uint32_t ranks);

/// Returns a function that lowers each of a step's collectives as `library` chooses. It refers to both arguments.
LowerCollective lowering_for(const Blueprint& blueprint, CollectiveLibrary& library);

/// Runs one step of the job on the flow engine.
StepRun run_job(const Fabric& fabric, CollectiveLibrary& library, const TrainingJob& job, const RunSettings& settings,
                const RunContext& context);

}  // namespace podsim::training
