// Simulates measured series on the flow engine, so that the two can be compared.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "collectives/assemble.h"
#include "core/progress.h"
#include "studies/calibration/measurements.h"

namespace podsim {

/// The simulated counterpart of one measurement.
struct Prediction {
  double time_s = 0;
  std::string_view algorithm;  // the name of the chosen algorithm
  Choice choice;
};

struct SeriesPrediction {
  std::uint32_t ranks = 0;
  std::vector<Prediction> points;  // in the order of the series' measurements
};

/// One element for each series.
using Predictions = std::vector<SeriesPrediction>;

/// Simulates every series with `changes` laid over its system. The result does not depend on the threads.
Predictions predict(std::span<const Series> all, const Settings& changes, int threads, const Progress& progress);

/// Does the same for each of `nudges` laid over `changes`, which gives a fit its finite differences. Every point keeps
/// the algorithm and the protocol that it chose in `held`.
std::vector<Predictions> predict_nudged(std::span<const Series> all, const Settings& changes,
                                        std::span<const Settings> nudges, const Predictions& held, int threads,
                                        const Progress& progress);

}  // namespace podsim
