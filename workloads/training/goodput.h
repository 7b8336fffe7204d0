// The share of a long run that is useful work, when chips fail and the job restarts from its last checkpoint.
//
// Failures arrive at random, M apart on average, and stop the whole job. Each costs a restart R, and the work since the
// last checkpoint. A checkpoint stops the job for C, after each interval t of work. Failures also strike during
// checkpoints and restarts, so the expected time to get one interval done is M e^(R/M) (e^((t + C)/M) - 1) (Daly 2006).
#pragma once

#include <optional>

#include "settings/point.h"

namespace podsim::training {

struct Reliability {
  double chip_mtbf_s = 0;  // the mean time between the failures of one chip, with its share of everything else
  double checkpoint_s = 0;
  double restart_s = 0;
};

struct Goodput {
  double share = 1;       // of the run's time
  double interval_s = 0;  // of work between checkpoints
};

/// Returns nothing without `chip_mtbf`, and throws an InputError if only the other two keys are set.
std::optional<Reliability> read_reliability(const Point& point);

/// Returns the goodput at the best interval that is at least one step long.
Goodput best_goodput(const Reliability& reliability, double ranks, double step_s);

}  // namespace podsim::training
