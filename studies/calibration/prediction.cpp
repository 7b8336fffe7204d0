#include "studies/calibration/prediction.h"

#include <algorithm>
#include <exception>
#include <mutex>

#include "core/error.h"
#include "topology/builder/builder.h"
#include "workloads/collective/call_keys.h"
#include "workloads/collective/call_run.h"
#include "workloads/registry.h"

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
  const Point point(settings, all_keys());
  return build_fabric(blueprint_of(point, read_system(point)));
}

SeriesPrediction predict_on(const Fabric& fabric, const Series& series, Settings settings,
                            const SeriesPrediction* held) {
  const Point point(settings, all_keys());
  const System system = read_system(point);
  refuse_foreign_keys(point);
  const RunSettings run = read_run_settings(point, fabric.blueprint().chips);
  const RunContext context{.threads = 1};
  CollectiveLibrary library(fabric, system.library, run.seed, context);
  SeriesPrediction prediction{fabric.blueprint().chips};
  CollectiveCall call;
  for (std::size_t index = 0; index < series.points.size(); ++index) {
    // The choices on offer depend on the size, so each point that chooses is checked.
    settings["size"].values = {std::to_string(series.points[index].size.count)};
    if (held == nullptr || index == 0) call = read_call(point, run.placement, system, fabric.blueprint());
    call.size = series.points[index].size;
    if (held != nullptr) call.overrides = {held->points[index].algorithm, held->points[index].choice.protocol};
    const ChosenRun chosen = forecast_call(fabric, library, call, run, context);
    prediction.points.push_back({chosen.simulation.outcome.time_s, chosen.choice.algorithm->name, chosen.choice});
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
