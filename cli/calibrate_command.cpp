// `podsim calibrate`, which compares a system with measurements, or fits it to them.
#include <algorithm>
#include <cmath>
#include <iostream>

#include "cli/commands.h"
#include "core/error.h"
#include "core/files/output_file.h"
#include "core/parallel.h"
#include "studies/calibration/accuracy.h"
#include "studies/calibration/fit.h"
#include "studies/calibration/fitted_system.h"
#include "workloads/registry.h"

namespace podsim {
namespace {

/// For the terminal: errors as percentages, under short titles.
Table as_percentages(const Table& table) {
  Table shown;
  for (Column column : table.columns()) {
    if (column.name.find("error") != std::string::npos) {
      const bool is_signed = column.name == "error" || column.name == "error_before";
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

std::vector<const Key*> keys_to_fit(const Invocation& invocation, std::span<const Series> all) {
  const auto listed = invocation.option("fit");
  if (!listed) return usual_keys_to_fit(all);
  std::vector<const Key*> wanted;
  for (const std::string_view name : split(*listed, ",")) {
    const Key* key = at_place("--fit", [&] { return &all_keys().require(name); });
    if (!can_fit(*key)) throw InputError("--fit: {} is not a time, a rate or a plain number of a system", key->name);
    if (std::ranges::count(wanted, key) == 0) wanted.push_back(key);
  }
  return wanted;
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

void fit_and_write(const Invocation& invocation, const Measurements& measurements, int threads,
                   const Progress& progress, Console& console) {
  const Point flags(invocation.settings);
  const std::vector<Series>& all = measurements.series;
  const SystemSource& base = only_system(measurements, flags.text("output"));
  const std::vector<const Key*> wanted = keys_to_fit(invocation, all);
  std::optional<OutputFile> output(std::in_place, flags.text("output"), invocation.is_on("force"));

  const Predictions before = predict(all, {}, threads, [&](double) { progress(0); });
  const Settings fitted = fit_keys(all, wanted, threads, progress);
  const Predictions after = predict(all, fitted, threads, [&](double) { progress(1); });
  for (const Key* key : wanted) {
    if (invocation.option("fit") && !fitted.contains(key->name)) {
      console.warn(fmt::format("--fit: {} changes no point's time, and is left alone", key->name));
    }
  }
  output->write(
      [&](std::ostream& out) { out << format_fitted_system(output->path(), base, invocation.settings, fitted); });
  output.reset();

  report(invocation, console, fit_comparison_table(all, before, after), fit_score_table(all, before, after));
  if (flags.text("format") == "table" && !invocation.is_on("summary") && !fitted.empty()) {
    std::cout << '\n';
    console.print(changes_table(all.front().system, fitted), flags);
  }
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
  const Measurements measurements = load_measurements(invocation.operands, invocation.settings, options.warn);
  if (flags.has("output")) {
    fit_and_write(invocation, measurements, threads, options.progress, console);
    return 0;
  }
  const Predictions predictions = predict(measurements.series, {}, threads, options.progress);
  report(invocation, console, comparison_table(measurements.series, predictions),
         score_table(measurements.series, predictions));
  return 0;
}

}  // namespace podsim
