// Anchors a job's speed to one step that the user has measured.
#pragma once

#include "settings/point.h"

namespace podsim::training {

/// Returns the factor on the chip's speed with which the run that `measured_step` describes takes its time, or else
/// `speed_factor`, or else 1. That run has the first value of every other list, no faults, and the default placement.
/// Throws an InputError if it cannot run, or if no speed up to the chip's peak gives that time.
double measured_speed(const Point& point);

}  // namespace podsim::training
