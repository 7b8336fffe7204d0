// Reads a training step's keys into a job, and runs that job on a fabric.
#pragma once

#include <cstdint>
#include <vector>

#include "library/collective_library.h"
#include "settings/point.h"
#include "workloads/run_settings.h"
#include "workloads/training/roofline.h"
#include "workloads/training/step.h"

namespace podsim::training {

/// Throws an InputError if the point asks for the packet engine, which runs no training step.
void require_flow_engine(const Point& point);

/// Throws an InputError if the system lacks one of the chip's figures, or the precision.
Accelerator read_accelerator(const Point& point);

/// Throws an InputError if the layout does not suit the model, the ranks or the batch.
TrainingJob read_training_job(const Point& point, const Blueprint& blueprint);

/// Returns the library call of one of the job's exchanges on `chips`, in consecutive groups of `group_size`.
CollectiveCall call_of(const Exchange& exchange, const TrainingJob& job, const Blueprint& blueprint,
                       const std::vector<Chip>& chips, std::uint32_t group_size);

/// Returns a function that lowers each of the job's exchanges as `library` chooses. It refers to its arguments.
LowerCollective lowering_for(const TrainingJob& job, const Blueprint& blueprint, CollectiveLibrary& library);

/// Runs one step of the job on the flow engine.
StepRun run_job(const Fabric& fabric, CollectiveLibrary& library, const TrainingJob& job, const RunSettings& settings,
                const RunContext& context);

}  // namespace podsim::training
