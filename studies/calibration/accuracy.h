// Measured against simulated, point by point and scored. An error is simulated / measured - 1. A score is the mean of
// its magnitude within each series, then over the series of each system, then over systems.
#pragma once

#include <span>

#include "core/table.h"
#include "studies/calibration/prediction.h"

namespace podsim {

Table comparison_table(std::span<const Series> all, const Predictions& predictions);

/// A row for each system, and one for all of them.
Table score_table(std::span<const Series> all, const Predictions& predictions);

/// The comparison after a fit, with the error before it and whether each point was held out.
Table fit_comparison_table(std::span<const Series> all, const Predictions& before, const Predictions& after);

/// One system's scores before and after a fit, on the points fitted and on those held out.
Table fit_score_table(std::span<const Series> all, const Predictions& before, const Predictions& after);

}  // namespace podsim
