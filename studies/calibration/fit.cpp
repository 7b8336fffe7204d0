#include "studies/calibration/fit.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "core/quantity.h"
#include "settings/applicability.h"
#include "settings/extent.h"
#include "settings/system.h"
#include "studies/calibration/least_squares.h"
#include "studies/calibration/prediction.h"

namespace podsim {
namespace {

using Vector = LeastSquares::Vector;

/// Clusters of the same hardware differ by about this much. Beyond it the loss is linear, so that spikes count little.
constexpr double noise = 0.03;

/// Moving a key by a factor of e must gain 0.1% of mean error.
constexpr double prior = 0.002;

/// Large enough that a time's rounding to picoseconds does not show in a slope.
constexpr double nudge_size = 0.01;

/// How far a key may move from its start, either way, as a factor.
constexpr double widest_move = 1000;

/// A logarithm cannot start from a time of zero.
constexpr double seed_time_s = 1e-6;

double value_of(const Key& key, std::string_view text) {
  if (text.empty()) return 0;
  if (key.type == ValueType::time) return parse_time(text).seconds();
  return key.type == ValueType::rate ? parse_bandwidth(text).bytes_per_second : parse_number(text);
}

Setting setting_of(const Key& key, double value, int digits) {
  std::string text = fmt::format("{:.{}g}", value, digits);
  if (key.type == ValueType::time) text = fmt::format("{:.{}g} us", value * 1e6, digits);
  if (key.type == ValueType::rate) text = fmt::format("{:.{}g} GB/s", value / 1e9, digits);
  return {{text}, fmt::format("the fitted {}", key.name)};
}

Unknown unknown_for(const Key& key, const Point& system) {
  double start = value_of(key, system.text(key.name));
  if (start == 0 && key.type == ValueType::time) start = seed_time_s;
  if (start == 0) throw InputError("--fit: {0} has no value to start from; give one with --set {0}=VALUE", key.name);
  const double least = std::max(value_of(key, key.least), start / widest_move);
  const double most = key.most.empty() ? start * widest_move : std::min(value_of(key, key.most), start * widest_move);
  return {std::log(start), std::log(least), std::log(most)};
}

std::vector<Series> without_held_out(std::span<const Series> all) {
  std::vector<Series> kept(all.begin(), all.end());
  for (std::size_t index = 0; index < all.size(); ++index) {
    kept[index].points.clear();
    for (std::size_t point = 0; point < all[index].points.size(); ++point) {
      if (!is_held_out(point)) kept[index].points.push_back(all[index].points[point]);
    }
  }
  return kept;
}

/// Each series counts alike, as in the score, but a large size counts double.
Vector weights_of(std::span<const Series> all) {
  Vector weights;
  for (const Series& series : all) {
    for (const Measurement& point : series.points) {
      weights.push_back((point.size >= large_size ? 2 : 1) / static_cast<double>(series.points.size() * all.size()));
    }
  }
  return weights;
}

class Fit {
 public:
  Fit(std::span<const Series> all, std::span<const Key* const> wanted, int threads, const Progress& progress)
      : series_(without_held_out(all)), keys_(wanted), matters_(wanted.size()), threads_(threads), progress_(progress) {
    for (const Key* key : keys_) unknowns_.push_back(unknown_for(*key, Point(all.front().system)));
  }

  Settings run() {
    const LeastSquares problem{.unknowns = unknowns_,
                               .weights = weights_of(series_),
                               .knee = noise,
                               .prior = prior,
                               .residuals = [this](const Vector& at) { return residuals(at); },
                               .jacobian = [this](const Vector& at) { return jacobian(at); }};
    Settings fitted = settings_at(minimise(problem, [this](double share) { share_done_ = share; }), 4);
    for (std::size_t index = 0; index < keys_.size(); ++index) {
      if (!matters_[index]) fitted.erase(std::string(keys_[index]->name));
    }
    return fitted;
  }

 private:
  static constexpr int all_digits = 12;

  Settings settings_at(const Vector& at, int digits) const {
    Settings settings;
    for (std::size_t index = 0; index < keys_.size(); ++index) {
      settings.emplace(keys_[index]->name, setting_of(*keys_[index], std::exp(at[index]), digits));
    }
    return settings;
  }

  Progress heartbeat() const {
    return [this](double) {
      if (progress_) progress_(share_done_);
    };
  }

  Vector residuals_of(const Predictions& predictions) const {
    constexpr double shortest_s = 1e-12;  // one rank takes no time, which has no logarithm
    Vector logarithms;
    for (std::size_t index = 0; index < series_.size(); ++index) {
      for (std::size_t point = 0; point < series_[index].points.size(); ++point) {
        const double simulated = std::max(predictions[index].points[point].time_s, shortest_s);
        logarithms.push_back(std::log(simulated / series_[index].points[point].time_s));
      }
    }
    return logarithms;
  }

  Vector residuals(const Vector& at) {
    latest_ = predict(series_, settings_at(at, all_digits), threads_, heartbeat());
    return residuals_of(latest_);
  }

  /// A time is the least over many choices, but its slope is that of the one chosen.
  std::vector<Vector> jacobian(const Vector& at) {
    std::vector<Settings> nudges;
    Vector steps;
    for (std::size_t index = 0; index < keys_.size(); ++index) {
      steps.push_back(at[index] + nudge_size > unknowns_[index].most ? -nudge_size : nudge_size);
      nudges.emplace_back().emplace(keys_[index]->name,
                                    setting_of(*keys_[index], std::exp(at[index] + steps.back()), all_digits));
    }
    const auto nudged = predict_nudged(series_, settings_at(at, all_digits), nudges, latest_, threads_, heartbeat());
    const Vector before = residuals_of(latest_);
    std::vector<Vector> columns;
    for (std::size_t index = 0; index < keys_.size(); ++index) {
      Vector& column = columns.emplace_back(residuals_of(nudged[index]));
      for (std::size_t row = 0; row < column.size(); ++row) {
        const double change = column[row] - before[row];
        column[row] = std::abs(change) > 1e-10 ? change / steps[index] : 0;
        if (column[row] != 0) matters_[index] = true;
      }
    }
    return columns;
  }

  std::vector<Series> series_;
  std::span<const Key* const> keys_;
  std::vector<Unknown> unknowns_;
  std::vector<bool> matters_;  // by key: whether it has ever changed a time
  Predictions latest_;
  int threads_;
  const Progress& progress_;
  double share_done_ = 0;
};

}  // namespace

bool can_fit(const Key& key) {
  return key.scope == Scope::system && key.arity != Arity::list &&
         (key.type == ValueType::time || key.type == ValueType::rate || key.type == ValueType::number);
}

std::vector<const Key*> usual_keys_to_fit(std::span<const Series> all) {
  const Point point(all.front().system);
  // Runs across domains alone would blame the links inside one for the network's faults.
  const bool measured_inside = std::ranges::any_of(all, [](const Series& series) {
    Settings settings = series.system;
    extend(settings, series.run);
    return read_blueprint(Point(settings), read_system(Point(settings)), 0).domains() == 1;
  });
  const bool has_network_keys = std::ranges::any_of(
      all.front().system, [](const auto& entry) { return entry.first.find(".network_") != std::string::npos; });
  std::vector<const Key*> usual;
  for (const Key& key : core_keys()) {
    if (!key.name.starts_with("library.") || !can_fit(key) || point.find(key.name) == nullptr) continue;
    // Simple's rate is a share of the efficiency, so the two cannot be told apart.
    if (key.name == "library.simple.rate" ||
        (!measured_inside && has_network_keys && key.name.find(".network_") == std::string_view::npos)) {
      continue;
    }
    if (value_of(key, point.text(key.name)) > 0) usual.push_back(&key);
  }
  if (std::ranges::count(usual, ValueType::time, &Key::type) == 0) {
    usual.insert(usual.end(), {&core_keys().at("library.launch_latency"), &core_keys().at("library.step_latency")});
  }
  for (const char* name : {"scale_up.efficiency", "scale_out.efficiency"}) {
    if (applies(core_keys().at(name), point) && (measured_inside || std::string_view(name).starts_with("scale_out"))) {
      usual.push_back(&core_keys().at(name));
    }
  }
  return usual;
}

Settings fit_keys(std::span<const Series> all, std::span<const Key* const> wanted, int threads,
                  const Progress& progress) {
  return Fit(all, wanted, threads, progress).run();
}

}  // namespace podsim
