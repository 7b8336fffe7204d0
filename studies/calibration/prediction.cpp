#include "studies/calibration/prediction.h"

#include <algorithm>
#include <exception>
#include <mutex>
#include <optional>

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

Blueprint blueprint_from(const Settings& settings) {
  const Point point(settings, all_keys());
  return blueprint_of(point, read_system(point));
}

Fabric fabric_of(const Settings& settings) { return build_fabric(blueprint_from(settings)); }

/// Simulates the sizes of one series, on one fabric and with one set of values.
class SeriesSimulator {
 public:
  SeriesSimulator(const Fabric& fabric, Settings settings)
      : fabric_(fabric),
        settings_(std::move(settings)),
        point_(settings_, all_keys()),
        system_(read_system(point_, fabric.blueprint())),
        run_(read_run_settings(point_, fabric.blueprint())),
        library_(fabric, system_.library, run_.seed, context_) {}

  /// Lets the library choose. The choices on offer depend on the size, so the call is read and checked for each.
  Prediction choosing(Bytes size) { return simulate(call_of(size)); }

  Prediction holding(Bytes size, const Prediction& held) {
    if (!held_call_) held_call_ = call_of(size);
    held_call_->size = size;
    held_call_->overrides = {held.algorithm, held.choice.protocol};
    return simulate(*held_call_);
  }

 private:
  CollectiveCall call_of(Bytes size) {
    settings_["size"].values = {std::to_string(size.count)};
    return read_call(point_, run_.placement, system_, fabric_.blueprint());
  }

  Prediction simulate(const CollectiveCall& call) {
    const ChosenRun chosen = forecast_call(fabric_, library_, call, run_, context_);
    return {chosen.simulation.outcome.time_s, chosen.choice.algorithm->name, chosen.choice};
  }

  const Fabric& fabric_;
  Settings settings_;
  Point point_;
  System system_;
  RunSettings run_;
  RunContext context_{.threads = 1};
  CollectiveLibrary library_;
  std::optional<CollectiveCall> held_call_;
};

/// Whether the key is in the table of another protocol than the one that the point chose.
bool is_of_another_protocol(std::string_view key, const Prediction& point) {
  for (std::size_t id = 0; id < protocol_kinds.size(); ++id) {
    if (key.starts_with(fmt::format("library.{}.", protocol_kinds.at(id).name))) return point.choice.protocol != id;
  }
  return false;
}

/// Simulates again those points of `prediction` that the nudge can affect. `fabric` is built without the nudge.
void apply_nudge(const Fabric& fabric, const Series& series, const Settings& changes, const Nudge& nudge,
                 SeriesPrediction& prediction) {
  const auto is_spared = [&](const Prediction& point) { return is_of_another_protocol(nudge.first, point); };
  if (std::ranges::all_of(prediction.points, is_spared) || !can_affect(nudge.first, series)) return;
  const Settings settings = settings_of(series, changes, {nudge});
  std::optional<Fabric> rebuilt;
  if (!nudge.first.starts_with("library.")) rebuilt.emplace(fabric_of(settings));
  SeriesSimulator simulator(rebuilt ? *rebuilt : fabric, settings);
  for (std::size_t index = 0; index < series.points.size(); ++index) {
    Prediction& point = prediction.points[index];
    if (!is_spared(point)) point = simulator.holding(series.points[index].size, point);
  }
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

}  // namespace

JobSize job_size_of(const Series& series) {
  const Blueprint blueprint = at_place(series.origin, [&] { return blueprint_from(settings_of(series, {})); });
  return {blueprint.chips, blueprint.domains() > 1};
}

bool is_network_key(std::string_view name) {
  return name.starts_with("scale_out.") || name.find(".network_") != std::string_view::npos ||
         name == "library.peer_latency";
}

bool can_affect(std::string_view key, const Series& series) {
  if (series.run.contains(key)) return false;
  if (!is_network_key(key)) return true;
  // An imported graph may have scale-out links within a domain.
  const Blueprint blueprint = blueprint_from(settings_of(series, {}));
  return blueprint.domains() > 1 || blueprint.hardware.graph;
}

Predictions predict(std::span<const Series> all, const Settings& changes, int threads, const Progress& progress) {
  Predictions predictions(all.size());
  for_each_series(all, threads, progress, [&](std::size_t index) {
    const Settings settings = settings_of(all[index], changes);
    const Fabric fabric = fabric_of(settings);
    refuse_foreign_keys(Point(settings, all_keys()));
    SeriesSimulator simulator(fabric, settings);
    predictions[index].ranks = fabric.blueprint().chips;
    for (const Measurement& point : all[index].points)
      predictions[index].points.push_back(simulator.choosing(point.size));
  });
  return predictions;
}

std::vector<Predictions> predict_nudged(std::span<const Series> all, const Settings& changes,
                                        std::span<const Nudge> nudges, const Predictions& held, int threads,
                                        const Progress& progress) {
  std::vector<Predictions> predictions(nudges.size(), held);
  for_each_series(all, threads, progress, [&](std::size_t index) {
    const Series& series = all[index];
    const Fabric fabric = fabric_of(settings_of(series, changes));
    for (std::size_t nudge = 0; nudge < nudges.size(); ++nudge) {
      apply_nudge(fabric, series, changes, nudges[nudge], predictions[nudge][index]);
    }
  });
  return predictions;
}

}  // namespace podsim
