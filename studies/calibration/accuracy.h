// Tables that compare simulated times with measured ones. A point's error is simulated / measured - 1. A score is the
// mean magnitude of the error, taken within each series, then over the series of each system, then over systems.
#pragma once

#include <span>

#include "core/table.h"
#include "studies/calibration/extrapolation.h"
#include "studies/calibration/prediction.h"

namespace podsim {

/// Returns a row for each measured point, with both times and the error. `predictions` has an entry for each series of
/// `all`.
Table comparison_table(std::span<const Series> all, const Predictions& predictions);

/// Returns the scores by range of sizes, in a row for each system and a last row for all systems.
Table score_table(std::span<const Series> all, const Predictions& predictions);

/// Returns the comparison after a fit, with columns for the error before the fit and for whether the point was held
/// out.
Table fit_comparison_table(std::span<const Series> all, const Predictions& before, const Predictions& after);

/// Returns one system's scores before and after a fit, on the fitted points and on the held-out points.
Table fit_score_table(std::span<const Series> all, const Predictions& before, const Predictions& after);

/// Returns the scores on the largest job: before the fit, and after a fit that did not see that job.
Table extrapolation_score_table(std::span<const Series> all, const Predictions& before,
                                const Extrapolation& extrapolation);

/// Returns the column `error_extrapolated` for `fit_comparison_table`, which is undefined outside the largest job.
Column extrapolated_errors(std::span<const Series> all, const std::optional<Extrapolation>& extrapolation);

/// Returns the column `error_extrapolated` for `fit_score_table`, which is defined in the rows of held-out points.
Column extrapolated_scores(std::span<const Series> all, const Predictions& before,
                           const std::optional<Extrapolation>& extrapolation);

}  // namespace podsim
