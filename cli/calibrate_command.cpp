// `podsim calibrate`, which compares a system with measurements, or fits it to them.
#include <algorithm>
#include <cmath>
#include <iostream>
#include <map>

#include <fmt/ranges.h>

#include "cli/commands.h"
#include "core/error.h"
#include "core/files/output_file.h"
#include "core/parallel.h"
#include "studies/calibration/accuracy.h"
#include "studies/calibration/compared_runs.h"
#include "studies/calibration/fit.h"
#include "studies/calibration/fitted_system.h"
#include "studies/calibration/measured_network.h"
#include "workloads/registry.h"

namespace podsim {
namespace {

/// For the terminal: errors as percentages, under short titles.
Table as_percentages(const Table& table) {
  Table shown;
  for (Column column : table.columns()) {
    if (column.name.find("error") != std::string::npos) {
      const bool is_signed = find_name(column.name, {"error", "error_before", "error_extrapolated"}).has_value();
      for (Cell& cell : column.cells) {
        const double percent = 100 * to_number(cell);
        cell = std::isnan(percent) ? "" : fmt::format(fmt::runtime(is_signed ? "{:+.1f}%" : "{:.1f}%"), percent);
      }
      if (!is_signed && column.name.starts_with("error_")) column.name.erase(0, column.name.find('_') + 1);
    }
    if (column.name == "time_s") column.name = "simulated_s";
    shown.add_column(std::move(column));
  }
  return shown;
}

void report(const Invocation& invocation, Console& console, const Table& comparison, const Table& scores) {
  const Point flags(invocation.settings);
  console.clear_progress();
  if (flags.text("format") != "table") {
    console.print(invocation.is_on("summary") ? scores : comparison, flags);
    return;
  }
  if (!invocation.is_on("summary")) {
    console.print(as_percentages(comparison), flags);
    std::cout << '\n';
  }
  std::cout << "# mean |simulated / measured - 1|, by size\n";
  console.print(as_percentages(scores), flags);
}

/// Returns the keys that --fit names, each once, or none without that flag.
Names named_keys(const Invocation& invocation) {
  Names names;
  const auto listed = invocation.option("fit");
  if (!listed) return names;
  for (const std::string_view name : split(*listed, ",")) {
    const Key* key = at_place("--fit", [&] { return &all_keys().require(name); });
    if (!can_fit(*key)) throw InputError("--fit: {} is not a time, a rate or a plain number of a system", key->name);
    if (std::ranges::count(names, key->name) == 0) names.push_back(key->name);
  }
  return names;
}

/// A key that the user names is meant to move, so its prior is loose.
std::vector<Prior> priors_for(const Names& named, std::span<const Series> all) {
  if (named.empty()) return usual_priors(all);
  std::vector<Prior> priors;
  for (const std::string_view name : named) priors.push_back({&all_keys().at(name), loose_spread});
  return priors;
}

const SystemSource& only_system(const Measurements& measurements, const std::filesystem::path& output) {
  if (measurements.systems.size() > 1) {
    std::vector<std::string> names(measurements.systems.size());
    std::ranges::transform(measurements.systems, names.begin(), &SystemSource::name);
    throw InputError("-o fits one system, but {} were measured; give --system {}", names.size(), list_choices(names));
  }
  for (const std::filesystem::path& file : measurements.systems.front().files) {
    std::error_code ignored;
    if (std::filesystem::equivalent(file, output, ignored)) {
      throw InputError("-o: the fitted system extends {}, so it needs another name", quote(output.string()));
    }
  }
  return measurements.systems.front();
}

Table changes_table(const Settings& system, const Settings& fitted) {
  Table table;
  for (const auto& entry : fitted) {
    table.add_row({{"key", entry.first},
                   {"before", std::string(Point(system).text(entry.first))},
                   {"after", entry.second.values.front()}});
  }
  return table;
}

/// What a fit found, and how the system does with and without it.
struct FitOutcome {
  Settings fitted;
  Names left_alone;  // the keys that were offered to the fit, and keep the system's values
  Predictions before;
  Predictions after;
  std::optional<Extrapolation> extrapolation;
};

FitOutcome fit_and_test(std::span<const Series> all, const Names& named, int threads, const Progress& progress) {
  const auto fit = named.empty() ? fit_determined_keys : fit_keys;
  const std::vector<Prior> priors = priors_for(named, all);
  FitOutcome outcome{.before = predict(all, {}, threads, part_of(progress, 0, 0))};
  outcome.fitted = fit(all, priors, threads, part_of(progress, 0, 0.7));
  outcome.after = predict(all, outcome.fitted, threads, part_of(progress, 0.7, 0.7));
  outcome.extrapolation = extrapolate(
      all, [&](std::span<const Series> smaller) { return fit(smaller, priors, threads, part_of(progress, 0.7, 1)); },
      threads, part_of(progress, 1, 1));
  for (const Prior& prior : priors) {
    if (!outcome.fitted.contains(prior.key->name)) outcome.left_alone.push_back(prior.key->name);
  }
  return outcome;
}

/// Lists keys with a line for each of their tables, such as "#   library.ll: rate, step_latency".
std::string list_by_table(const Names& keys) {
  std::map<std::string_view, Names> tables;
  for (const std::string_view key : keys)
    tables[key.substr(0, key.rfind('.'))].push_back(key.substr(key.rfind('.') + 1));
  std::string text;
  for (const auto& table : tables) text += fmt::format("#   {}: {}\n", table.first, fmt::join(table.second, ", "));
  return text;
}

void print_extrapolation(const Point& flags, Console& console, std::span<const Series> all, const FitOutcome& outcome) {
  if (outcome.extrapolation) {
    std::cout << fmt::format(
        "\n# The error to expect of larger jobs: {} ranks, predicted by a fit to the jobs of up to {}\n",
        outcome.extrapolation->ranks, outcome.extrapolation->fitted_ranks);
    console.print(as_percentages(extrapolation_score_table(all, outcome.before, *outcome.extrapolation)), flags);
  } else {
    std::cout
        << "\n# These errors say nothing of larger jobs. To test those, measure two sizes of job that span domains.\n";
  }
}

void report_fit(const Invocation& invocation, Console& console, std::span<const Series> all,
                const FitOutcome& outcome) {
  const Point flags(invocation.settings);
  const bool is_for_terminal = flags.text("format") == "table";
  Table comparison = fit_comparison_table(all, outcome.before, outcome.after);
  Table scores = fit_score_table(all, outcome.before, outcome.after);
  if (!is_for_terminal || outcome.extrapolation) comparison.add_column(extrapolated_errors(all, outcome.extrapolation));
  if (!is_for_terminal) scores.add_column(extrapolated_scores(all, outcome.before, outcome.extrapolation));
  report(invocation, console, comparison, scores);
  if (is_for_terminal && !invocation.is_on("summary") && !outcome.fitted.empty()) {
    std::cout << '\n';
    console.print(changes_table(all.front().system, outcome.fitted), flags);
  }
  if (!invocation.option("fit") && !outcome.left_alone.empty()) {
    Console::remarks(flags) << (is_for_terminal ? "\n" : "")
                            << "# Left at the system's values, since the measurements do not determine them:\n"
                            << list_by_table(outcome.left_alone);
  }
  if (is_for_terminal) print_extrapolation(flags, console, all, outcome);
}

void fit_and_write(const Invocation& invocation, Measurements measurements, int threads, const Progress& progress,
                   Console& console) {
  const Point flags(invocation.settings);
  const SystemSource& base = only_system(measurements, flags.text("output"));
  const Names named = named_keys(invocation);
  Settings overrides = invocation.settings;
  overlay(overrides, share_network(measurements.series, named));
  overlay(overrides, evidence_of_fit(measurements.series));
  std::optional<OutputFile> output(std::in_place, flags.text("output"), invocation.is_on("force"));

  const FitOutcome outcome = fit_and_test(measurements.series, named, threads, progress);
  for (const std::string_view key : named) {
    if (!outcome.fitted.contains(key))
      console.warn(fmt::format("--fit: {} changes no point's time, and is left alone", key));
  }
  output->write(
      [&](std::ostream& out) { out << format_fitted_system(output->path(), base, overrides, outcome.fitted); });
  output.reset();
  report_fit(invocation, console, measurements.series, outcome);
}

}  // namespace

int calibrate_command(const Invocation& invocation, Console& console) {
  if (invocation.operands.empty()) {
    throw InputError("name the logs or tables to read, as in `podsim calibrate all_reduce.log --system NAME`");
  }
  const Point flags(invocation.settings);
  if (invocation.option("fit") && !flags.has("output")) throw InputError("--fit: needs -o FILE.toml too");
  const RunOptions options = console.start_work(flags);
  const int threads = options.threads.value_or(available_threads());
  Measurements measurements = load_measurements(invocation.operands, invocation.settings, options.warn);
  if (flags.has("output")) {
    fit_and_write(invocation, std::move(measurements), threads, options.progress, console);
    return 0;
  }
  const Predictions predictions = predict(measurements.series, {}, threads, options.progress);
  report(invocation, console, comparison_table(measurements.series, predictions),
         score_table(measurements.series, predictions));
  return 0;
}

}  // namespace podsim
