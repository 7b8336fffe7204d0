// Tests how well a fit extrapolates, by fitting without the largest job and then predicting that job.
#pragma once

#include <functional>
#include <optional>
#include <span>

#include "studies/calibration/prediction.h"

namespace podsim {

/// The largest job's series, as predicted by a fit to the others.
struct Extrapolation {
  std::uint32_t ranks = 0;
  std::uint32_t fitted_ranks = 0;  // of the largest job across domains that the fit saw
  Predictions predictions;         // by series; one of another job has no points
};

/// Returns nothing unless jobs of several sizes span domains. `fit` returns the fitted values for some of the series.
std::optional<Extrapolation> extrapolate(std::span<const Series> all,
                                         const std::function<Settings(std::span<const Series>)>& fit, int threads,
                                         const Progress& progress);

}  // namespace podsim
