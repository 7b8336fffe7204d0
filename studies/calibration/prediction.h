// The flow engine's times for measured series.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "collectives/assemble.h"
#include "core/progress.h"
#include "studies/calibration/measurements.h"

namespace podsim {

struct Prediction {
  double time_s = 0;
  std::string_view algorithm;
  Choice choice;
};

struct SeriesPrediction {
  std::uint32_t ranks = 0;
  std::vector<Prediction> points;
};

using Predictions = std::vector<SeriesPrediction>;

/// With `changes` laid over each series' system. The result does not depend on the threads.
Predictions predict(std::span<const Series> all, const Settings& changes, int threads, const Progress& progress);

/// The same for each of `nudges` laid over `changes`, with every point held to the choice that it made in `held`.
std::vector<Predictions> predict_nudged(std::span<const Series> all, const Settings& changes,
                                        std::span<const Settings> nudges, const Predictions& held, int threads,
                                        const Progress& progress);

}  // namespace podsim
