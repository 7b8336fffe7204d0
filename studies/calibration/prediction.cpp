#include "studies/calibration/prediction.h"

#include <algorithm>
#include <exception>
#include <mutex>

#include "core/error.h"
#include "topology/builder/builder.h"
#include "workloads/simulate.h"

namespace podsim {
namespace {

Settings settings_of(const Series& series, const Settings& changes, const Settings& nudge = {}) {
  Settings settings = series.system;
  overlay(settings, changes);
  overlay(settings, nudge);
  extend(settings, series.run);
  return settings;
}

Fabric fabric_of(const Settings& settings) {
  const Point point(settings);
  return build_fabric(read_blueprint(point, read_system(point)));
}

SeriesPrediction predict_on(const Fabric& fabric, const Series& series, Settings settings,
                            const SeriesPrediction* held) {
  const Point point(settings);
  const System system = read_system(point);
  SeriesPrediction prediction{fabric.blueprint().chips};
  Scenario scenario;
  for (std::size_t index = 0; index < series.points.size(); ++index) {
    // The choices on offer depend on the size.
    settings["size"].values = {std::to_string(series.points[index].size.count)};
    if (held == nullptr || index == 0) scenario = read_scenario(point, system, fabric.blueprint());
    scenario.size = series.points[index].size;
    if (held != nullptr) scenario.candidates = {held->points[index].choice};
    const Simulation simulation = forecast(fabric, system.library, scenario, {1});
    prediction.points.push_back({simulation.outcome.time_s, simulation.choice.algorithm->name, simulation.choice});
  }
  return prediction;
}

template <typename Action>
void for_each_series(std::span<const Series> all, int threads, const Progress& progress, const Action& action) {
  std::vector<std::exception_ptr> errors(all.size());
  std::mutex progress_mutex;
  double started = 0;
#pragma omp parallel for num_threads(threads) schedule(dynamic)
  for (std::size_t index = 0; index < all.size(); ++index) {
    try {
      if (progress) {
        const std::lock_guard lock(progress_mutex);
        progress(started++ / static_cast<double>(all.size()));
      }
      at_place(all[index].origin, [&] { action(index); });
    } catch (...) {
      errors[index] = std::current_exception();
    }
  }
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

bool changes_fabric(const Settings& nudge) {
  return std::ranges::any_of(nudge, [](const auto& entry) { return !entry.first.starts_with("library."); });
}

}  // namespace

Predictions predict(std::span<const Series> all, const Settings& changes, int threads, const Progress& progress) {
  Predictions predictions(all.size());
  for_each_series(all, threads, progress, [&](std::size_t index) {
    const Settings settings = settings_of(all[index], changes);
    predictions[index] = predict_on(fabric_of(settings), all[index], settings, nullptr);
  });
  return predictions;
}

std::vector<Predictions> predict_nudged(std::span<const Series> all, const Settings& changes,
                                        std::span<const Settings> nudges, const Predictions& held, int threads,
                                        const Progress& progress) {
  std::vector<Predictions> predictions(nudges.size(), Predictions(all.size()));
  for_each_series(all, threads, progress, [&](std::size_t index) {
    const Series& series = all[index];
    const Fabric fabric = fabric_of(settings_of(series, changes));
    for (std::size_t nudge = 0; nudge < nudges.size(); ++nudge) {
      const Settings settings = settings_of(series, changes, nudges[nudge]);
      predictions[nudge][index] = changes_fabric(nudges[nudge])
                                      ? predict_on(fabric_of(settings), series, settings, &held[index])
                                      : predict_on(fabric, series, settings, &held[index]);
    }
  });
  return predictions;
}

}  // namespace podsim
