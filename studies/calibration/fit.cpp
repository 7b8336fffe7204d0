#include "studies/calibration/fit.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "settings/point.h"
#include "studies/calibration/least_squares.h"
#include "studies/calibration/prediction.h"

namespace podsim {
namespace {

using Vector = LeastSquares::Vector;

/// Clusters of the same hardware differ by about this much. Beyond it the loss is linear, so that spikes count little.
constexpr double noise = 0.03;

/// Moving a key by its spread must gain this much of mean error.
constexpr double cost_of_a_spread = 0.004;

/// Two runs that end in the same minimum differ by less than this much of mean error.
constexpr double least_gain_of_a_retry = 1e-4;

/// Large enough that a time's rounding to picoseconds does not show in a slope.
constexpr double nudge_size = 0.01;

/// How far a key may move from its start, either way, as a factor.
constexpr double widest_move = 1000;

/// A logarithm cannot start from a time of zero.
constexpr double seed_time_s = 1e-6;

Setting setting_of(const Key& key, double value, int digits) {
  std::string text = fmt::format("{:.{}g}", value, digits);
  if (key.type == ValueType::time) text = fmt::format("{:.{}g} us", value * 1e6, digits);
  if (key.type == ValueType::rate) text = fmt::format("{:.{}g} GB/s", value / 1e9, digits);
  return {{text}, fmt::format("the fitted {}", key.name)};
}

Unknown unknown_for(const Prior& prior, const Point& system) {
  const Key& key = *prior.key;
  double start = fittable_value(key, system.text(key.name));
  if (start == 0 && key.type == ValueType::time) start = seed_time_s;
  if (start == 0) throw InputError("--fit: {0} has no value to start from; give one with --set {0}=VALUE", key.name);
  const double least = std::max(fittable_value(key, key.least), start / widest_move);
  const double most =
      key.most.empty() ? start * widest_move : std::min(fittable_value(key, key.most), start * widest_move);
  return {.start = std::log(start),
          .centre = std::log(start),
          .prior = 2 * cost_of_a_spread / (prior.spread * prior.spread),
          .least = std::log(least),
          .most = std::log(most)};
}

/// Returns the series that some key can affect, without their held-out points.
std::vector<Series> series_to_fit(std::span<const Series> all, std::span<const Prior> priors) {
  std::vector<Series> kept;
  for (const Series& series : all) {
    if (std::ranges::none_of(priors, [&](const Prior& prior) { return can_affect(prior.key->name, series); })) continue;
    std::vector<Measurement>& points = kept.emplace_back(series).points;
    points.clear();
    for (std::size_t point = 0; point < series.points.size(); ++point) {
      if (!is_held_out(point)) points.push_back(series.points[point]);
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
  Fit(std::span<const Series> all, std::span<const Prior> priors, int threads)
      : series_(series_to_fit(all, priors)), threads_(threads) {
    for (const Prior& prior : priors) keys_.push_back({prior, unknown_for(prior, Point(all.front().system))});
  }

  /// Moves the keys from where they are to the nearest minimum.
  void run(const Progress& progress) {
    if (keys_.empty()) return;
    LeastSquares problem{.weights = weights_of(series_),
                         .knee = noise,
                         .residuals = [this](const Vector& at) { return residuals(at); },
                         .jacobian = [this](const Vector& at) { return jacobian(at); }};
    for (const FittedKey& key : keys_) problem.unknowns.push_back(key.unknown);
    progress_ = progress;
    share_done_ = 0;
    const Minimum minimum = minimise(problem, [this](double share) { share_done_ = share; });
    cost_ = minimum.cost;
    for (std::size_t index = 0; index < keys_.size(); ++index) {
      FittedKey& key = keys_[index];
      key.unknown.start = minimum.at[index];
      // A cost that the data drive towards zero has no slope left there, although the data have ruled out its prior.
      key.is_determined =
          minimum.is_determined[index] || std::abs(key.unknown.start - key.unknown.centre) > key.prior.spread;
    }
  }

  /// A latency that overlaps with a longer one has no slope, however wrong it is. So this runs again with each loose
  /// latency that the last run did not determine raised by its spread, and keeps the better of the two minima.
  void retry_hidden_latencies(const Progress& progress) {
    Fit retry = *this;
    bool any_raised = false;
    for (FittedKey& key : retry.keys_) {
      if (key.is_determined || key.prior.key->type != ValueType::time || key.prior.spread < loose_spread) continue;
      if (std::ranges::none_of(series_, [&](const Series& series) { return can_affect(key.prior.key->name, series); }))
        continue;
      key.unknown.start = std::min(key.unknown.centre + key.prior.spread, key.unknown.most);
      any_raised = true;
    }
    if (!any_raised) return;
    retry.run(progress);
    if (retry.cost_ < cost_ - least_gain_of_a_retry) *this = std::move(retry);
  }

  /// Gives the keys that the last run did not determine back to the system. Returns whether that can change a time.
  bool drop_undetermined() {
    const bool matters =
        std::ranges::any_of(keys_, [](const FittedKey& key) { return key.matters && !key.is_determined; });
    std::erase_if(keys_, [](const FittedKey& key) { return !key.is_determined; });
    return matters;
  }

  Settings values() const {
    Settings fitted;
    for (const FittedKey& key : keys_) {
      if (key.matters) fitted.insert(key.at(key.unknown.start, written_digits));
    }
    return fitted;
  }

 private:
  static constexpr int written_digits = 4;
  static constexpr int all_digits = 12;

  struct FittedKey {
    Prior prior;
    Unknown unknown;
    bool matters = false;  // whether it has ever changed a time
    bool is_determined = false;

    Settings::value_type at(double logarithm, int digits) const {
      return {std::string(prior.key->name), setting_of(*prior.key, std::exp(logarithm), digits)};
    }
  };

  Settings settings_at(const Vector& at) const {
    Settings settings;
    for (std::size_t index = 0; index < keys_.size(); ++index) settings.insert(keys_[index].at(at[index], all_digits));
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
    latest_ = predict(series_, settings_at(at), threads_, heartbeat());
    return residuals_of(latest_);
  }

  /// A time is the least over many choices, but its slope is that of the one chosen.
  std::vector<Vector> jacobian(const Vector& at) {
    std::vector<Nudge> nudges;
    Vector steps;
    for (std::size_t index = 0; index < keys_.size(); ++index) {
      steps.push_back(at[index] + nudge_size > keys_[index].unknown.most ? -nudge_size : nudge_size);
      nudges.push_back(keys_[index].at(at[index] + steps.back(), all_digits));
    }
    const auto nudged = predict_nudged(series_, settings_at(at), nudges, latest_, threads_, heartbeat());
    const Vector before = residuals_of(latest_);
    std::vector<Vector> columns;
    for (std::size_t index = 0; index < keys_.size(); ++index) {
      Vector& column = columns.emplace_back(residuals_of(nudged[index]));
      for (std::size_t row = 0; row < column.size(); ++row) {
        const double change = column[row] - before[row];
        column[row] = std::abs(change) > 1e-10 ? change / steps[index] : 0;
        if (column[row] != 0) keys_[index].matters = true;
      }
    }
    return columns;
  }

  std::vector<Series> series_;
  std::vector<FittedKey> keys_;
  Predictions latest_;
  int threads_;
  Progress progress_;
  double share_done_ = 0;
  double cost_ = 0;  // at the end of the last run
};

}  // namespace

Settings fit_keys(std::span<const Series> all, std::span<const Prior> priors, int threads, const Progress& progress) {
  Fit fit(all, priors, threads);
  fit.run(progress);
  return fit.values();
}

Settings fit_determined_keys(std::span<const Series> all, std::span<const Prior> priors, int threads,
                             const Progress& progress) {
  Fit fit(all, priors, threads);
  fit.run(part_of(progress, 0, 0.5));
  fit.retry_hidden_latencies(part_of(progress, 0.5, 0.7));
  if (fit.drop_undetermined()) fit.run(part_of(progress, 0.7, 1));
  return fit.values();
}

}  // namespace podsim
