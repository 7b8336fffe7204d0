#include "studies/calibration/accuracy.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/limits.h"
#include "settings/point.h"
#include "studies/calibration/fit.h"

namespace podsim {
namespace {

/// A range of sizes that has its own column of scores.
struct Band {
  std::string_view column;
  Bytes from;
  Bytes below;
};

constexpr Bytes small_size{1U << 20};
constexpr Bytes any_size{limits::buffer_bytes + 1};
constexpr std::array bands{Band{"error_below_1MiB", {}, small_size},
                           Band{"error_1MiB_to_512MiB", small_size, large_size},
                           Band{"error_from_512MiB", large_size, any_size}, Band{"error_all", {}, any_size}};

/// A running mean that skips undefined values. The mean of no values is undefined.
class Mean {
 public:
  void add(double value) {
    if (std::isnan(value)) return;
    sum_ += value;
    ++count_;
  }

  double value() const { return count_ == 0 ? undefined : sum_ / count_; }

 private:
  double sum_ = 0;
  double count_ = 0;
};

/// The mean errors of a series, a system or all systems, and the series with the largest error.
struct Score {
  std::array<Mean, bands.size()> errors;  // by band
  std::int64_t points = 0;
  std::string worst_series;
  double worst_error = undefined;

  void add(const Score& part) {
    for (std::size_t band = 0; band < bands.size(); ++band) errors[band].add(part.errors[band].value());
    points += part.points;
    if (part.points > 0 && (std::isnan(worst_error) || part.worst_error > worst_error)) {
      worst_series = part.worst_series;
      worst_error = part.worst_error;
    }
  }
};

std::string system_of(const Series& series) { return std::string(Point(series.system).text("name")); }

double error_of(const Series& series, const SeriesPrediction& prediction, std::size_t point) {
  return prediction.points[point].time_s / series.points[point].time_s - 1;
}

/// Scores the points of a series whose indices `counts` accepts.
template <typename Filter>
Score score_series(const Series& series, const SeriesPrediction& prediction, const Filter& counts) {
  Score score{.worst_series = series.name};
  for (std::size_t point = 0; point < series.points.size(); ++point) {
    if (!counts(point)) continue;
    ++score.points;
    const Bytes size = series.points[point].size;
    for (std::size_t band = 0; band < bands.size(); ++band) {
      if (size >= bands[band].from && size < bands[band].below) {
        score.errors[band].add(std::abs(error_of(series, prediction, point)));
      }
    }
  }
  score.worst_error = score.errors.back().value();
  return score;
}

template <typename Filter>
Score score_system(std::string_view system, std::span<const Series> all, const Predictions& predictions,
                   const Filter& counts) {
  Score score;
  for (std::size_t index = 0; index < all.size(); ++index) {
    if (system_of(all[index]) == system) score.add(score_series(all[index], predictions[index], counts));
  }
  return score;
}

std::vector<Field> score_row(std::vector<Field> row, const Score& score) {
  row.push_back({"points", score.points, "1"});
  for (std::size_t band = 0; band < bands.size(); ++band) {
    row.push_back({bands[band].column, score.errors[band].value(), "1"});
  }
  row.push_back({"worst_series", score.worst_series});
  row.push_back({"worst_error", score.worst_error, "1"});
  return row;
}

}  // namespace

Table comparison_table(std::span<const Series> all, const Predictions& predictions) {
  Table table;
  for (std::size_t index = 0; index < all.size(); ++index) {
    const Series& series = all[index];
    const SeriesPrediction& prediction = predictions[index];
    for (std::size_t point = 0; point < series.points.size(); ++point) {
      table.add_row({{"series", series.name},
                     {"system", system_of(series)},
                     {"collective", std::string(Point(series.run).text("collective"))},
                     {"ranks", std::int64_t{prediction.ranks}, "1"},
                     {"size_bytes", static_cast<std::int64_t>(series.points[point].size.count), "B"},
                     {"algorithm", std::string(prediction.points[point].algorithm)},
                     {"measured_s", series.points[point].time_s, "s"},
                     {"time_s", prediction.points[point].time_s, "s"},
                     {"error", error_of(series, prediction, point), "1"}});
    }
  }
  return table;
}

Table score_table(std::span<const Series> all, const Predictions& predictions) {
  std::vector<std::string> systems;
  for (const Series& series : all) {
    if (std::ranges::count(systems, system_of(series)) == 0) systems.push_back(system_of(series));
  }
  Table table;
  Score overall;
  for (const std::string& system : systems) {
    const Score score = score_system(system, all, predictions, [](std::size_t) { return true; });
    table.add_row(score_row({{"system", system}}, score));
    overall.add(score);
  }
  table.add_row(score_row({{"system", std::string("overall")}}, overall));
  return table;
}

Table fit_comparison_table(std::span<const Series> all, const Predictions& before, const Predictions& after) {
  Table table = comparison_table(all, after);
  table.add_column({"error_before", "1", comparison_table(all, before).find("error")->cells});
  Column held_out{"held_out"};
  for (const Series& series : all) {
    for (std::size_t point = 0; point < series.points.size(); ++point) held_out.cells.emplace_back(is_held_out(point));
  }
  table.add_column(std::move(held_out));
  return table;
}

Table fit_score_table(std::span<const Series> all, const Predictions& before, const Predictions& after) {
  const std::string system = system_of(all.front());
  Table table;
  for (const bool held_out : {false, true}) {
    const auto counts = [held_out](std::size_t point) { return is_held_out(point) == held_out; };
    for (const Predictions* predictions : {&before, &after}) {
      table.add_row(score_row({{"system", system},
                               {"held_out", held_out},
                               {"fit", std::string(predictions == &before ? "before" : "after")}},
                              score_system(system, all, *predictions, counts)));
    }
  }
  return table;
}

Table extrapolation_score_table(std::span<const Series> all, const Predictions& before,
                                const Extrapolation& extrapolation) {
  Table table;
  for (const Predictions* predictions : {&before, &extrapolation.predictions}) {
    Score score;
    for (std::size_t index = 0; index < all.size(); ++index) {
      if (extrapolation.predictions[index].points.empty()) continue;
      score.add(score_series(all[index], (*predictions)[index], [](std::size_t) { return true; }));
    }
    table.add_row(score_row({{"system", system_of(all.front())},
                             {"ranks", std::int64_t{extrapolation.ranks}, "1"},
                             {"fit", std::string(predictions == &before ? "before" : "after")}},
                            score));
  }
  return table;
}

Column extrapolated_errors(std::span<const Series> all, const std::optional<Extrapolation>& extrapolation) {
  Column column{"error_extrapolated", "1"};
  for (std::size_t index = 0; index < all.size(); ++index) {
    const bool is_predicted = extrapolation && !extrapolation->predictions[index].points.empty();
    for (std::size_t point = 0; point < all[index].points.size(); ++point) {
      column.cells.emplace_back(is_predicted ? error_of(all[index], extrapolation->predictions[index], point)
                                             : undefined);
    }
  }
  return column;
}

Column extrapolated_scores(std::span<const Series> all, const Predictions& before,
                           const std::optional<Extrapolation>& extrapolation) {
  Column column{"error_extrapolated", "1", std::vector<Cell>(4, undefined)};
  if (extrapolation) {
    const Table scores = extrapolation_score_table(all, before, *extrapolation);
    std::ranges::copy(scores.find("error_all")->cells, column.cells.begin() + 2);
  }
  return column;
}

}  // namespace podsim
