// The columns of a training step's rows. docs/training.md describes them.
#pragma once

#include <optional>
#include <vector>

#include "workloads/training/goodput.h"
#include "workloads/training/training_job.h"
#include "workloads/workload_kind.h"

namespace podsim::training {

/// What turns a step's time into a whole run's days, cost and energy. Each is undefined if it was not given.
struct RunBudget {
  explicit RunBudget(const Point& point);

  double tokens;
  double usd_per_chip_hour;
  double watts_per_chip;
  std::optional<Reliability> reliability;
};

/// Where a step's ranks are, beyond what every row says.
struct RankPlaces {
  std::uint32_t chips_per_domain = 1;  // used or not
  std::string axis_order;
};

/// Turns an ordinary row into a training step's, with its measures undefined.
void add_training_columns(const Point& point, const TrainingJob& job, const RankPlaces& places, double measured_speed,
                          Row& row);

/// Returns the values of the columns that depend on the run.
std::vector<Field> measures_of(const TrainingJob& job, const RunBudget& budget, const StepRun& run);

/// Fills in the scaling efficiency, and gives the warnings about the rows.
void finish_training_sweep(const FinishedSweep& sweep);

}  // namespace podsim::training
