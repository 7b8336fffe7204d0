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

/// A key, and a value close to the one that it has.
using Nudge = Settings::value_type;

/// One element for each series.
using Predictions = std::vector<SeriesPrediction>;

/// How large a series' job is.
struct JobSize {
  std::uint32_t ranks = 0;
  bool spans_domains = false;
};

JobSize job_size_of(const Series& series);

/// Whether the key matters only to jobs that span domains.
bool is_network_key(std::string_view name);

/// Whether a change of the system's key could change a time of the series.
bool can_affect(std::string_view key, const Series& series);

/// Simulates every series with `changes` laid over its system. The result does not depend on the threads.
Predictions predict(std::span<const Series> all, const Settings& changes, int threads, const Progress& progress);

/// Does the same for each single key of `nudges` laid over `changes`, which gives a fit its finite differences. `held`
/// is the prediction for `changes` alone. Every point keeps the algorithm and the protocol that it chose there, and is
/// simulated again only if the key can affect it.
std::vector<Predictions> predict_nudged(std::span<const Series> all, const Settings& changes,
                                        std::span<const Nudge> nudges, const Predictions& held, int threads,
                                        const Progress& progress);

}  // namespace podsim
