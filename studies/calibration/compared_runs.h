// Tells a fitted system which runs were measured, so that its rows have the right `evidence`.
#pragma once

#include <span>

#include "studies/calibration/measurements.h"

namespace podsim {

/// Returns the keys `basis` and `compared` of a system that was fitted to `all`. A series has no entry if it sets
/// something that an entry cannot say, such as an algorithm.
Settings evidence_of_fit(std::span<const Series> all);

}  // namespace podsim
