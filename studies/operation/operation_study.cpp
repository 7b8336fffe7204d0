#include "studies/operation/operation_study.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>

#include <fmt/format.h>

#include "studies/operation/operation_settings.h"
#include "sweep/columns.h"
#include "sweep/store/results_writer.h"

namespace podsim::operation {
namespace {

/// One row's run with optical switches, and then with static wiring.
using BothRuns = std::array<Operation, 2>;

struct Totals {
  std::int64_t submitted = 0;
  std::int64_t finished = 0;
  std::int64_t interruptions = 0;
  double mean_wait_s = undefined;
  double max_wait_s = undefined;
};

Totals totals_of(const OperationInput& input, const Operation& run) {
  Totals totals;
  double all_waits_s = 0;
  double longest_s = 0;
  for (std::size_t job = 0; job < run.jobs.size(); ++job) {
    const JobOutcome& outcome = run.jobs[job];
    totals.submitted += input.log->jobs[job].submit_s < input.conditions.end_s ? 1 : 0;
    totals.finished += std::isnan(outcome.finish_s) ? 0 : 1;
    totals.interruptions += outcome.interruptions;
    all_waits_s += outcome.wait_s;
    longest_s = std::max(longest_s, outcome.wait_s);
  }
  // The jobs of a queue that is kept full have no submit times to wait from.
  if (totals.submitted == 0 || input.log->name.empty()) return totals;
  totals.mean_wait_s = all_waits_s / static_cast<double>(totals.submitted);
  totals.max_wait_s = longest_s;
  return totals;
}

std::vector<Field> operation_row(const Sweep& sweep, const Point& point, const OperationInput& input,
                                 const BothRuns& runs) {
  const auto seconds = [&](std::string_view key) { return point.has(key) ? point.duration_s(key) : undefined; };
  const Totals ocs = totals_of(input, runs[0]);
  const Totals wired = totals_of(input, runs[1]);
  std::vector<Field> row{{"system", std::string(point.text("name"))}};
  add_swept_keys(sweep, point, row);
  row.push_back(point.has("jobs") ? Field{"jobs", input.log->name}
                                  : Field{"ranks", std::int64_t{point.small_count("ranks")}, "1"});
  row.insert(row.end(), {{"days", point.number("days"), "d"},
                         {"host_mtbf_s", seconds("host_mtbf"), "s"},
                         {"repair_time_s", seconds("repair_time"), "s"},
                         {"restart_time_s", seconds("restart_time"), "s"},
                         {"seed", static_cast<std::int64_t>(point.count("seed")), "1"},
                         {"submitted", ocs.submitted, "1"},
                         {"host_failures", static_cast<std::int64_t>(runs[0].host_failures), "1"},
                         {"utilization_ocs", runs[0].utilization(), "1"},
                         {"utilization_static", runs[1].utilization(), "1"},
                         {"finished_ocs", ocs.finished, "1"},
                         {"finished_static", wired.finished, "1"},
                         {"mean_wait_ocs_s", ocs.mean_wait_s, "s"},
                         {"mean_wait_static_s", wired.mean_wait_s, "s"},
                         {"max_wait_ocs_s", ocs.max_wait_s, "s"},
                         {"max_wait_static_s", wired.max_wait_s, "s"},
                         {"interruptions_ocs", ocs.interruptions, "1"},
                         {"interruptions_static", wired.interruptions, "1"},
                         {"moved_circuits", static_cast<std::int64_t>(runs[0].moved_circuits), "1"}});
  return row;
}

/// Adds a column for each of the two runs, with "ocs" or "static" in place of the "{}" in `name`.
template <typename Record, typename Value>
void add_both(DetailTable& table, const BothRuns& runs, std::vector<Record> Operation::* records, std::string_view name,
              const char* unit, Value Record::* member) {
  for (const Operation& run : runs) {
    table.columns.push_back({fmt::format(fmt::runtime(name), &run == runs.data() ? "ocs" : "static"), unit,
                             [&all = run.*records, member](std::size_t line) -> double { return all[line].*member; },
                             std::is_integral_v<Value>});
  }
}

std::string pack_history(const OperationInput& input, const BothRuns& runs) {
  const double width_s = input.conditions.end_s / history_intervals;
  DetailTable history{"history",
                      history_intervals,
                      {{"start_s", "s", [&](std::size_t line) { return width_s * static_cast<double>(line); }},
                       {"down", "1", [&](std::size_t line) { return runs[0].history[line].down; }}}};
  add_both(history, runs, &Operation::history, "utilization_{}", "1", &Interval::utilization);
  add_both(history, runs, &Operation::history, "waiting_{}", "1", &Interval::waiting_jobs);

  const JobLog& log = *input.log;
  const auto ranks = [&](std::size_t line) -> double { return log.requests[log.jobs[line].request].ranks; };
  DetailTable jobs{"jobs",
                   log.jobs.size(),
                   {{"submit_s", "s", [&](std::size_t line) { return log.jobs[line].submit_s; }},
                    {"ranks", "1", ranks, true},
                    {"duration_s", "s", [&](std::size_t line) { return log.jobs[line].duration_s; }}}};
  add_both(jobs, runs, &Operation::jobs, "start_{}_s", "s", &JobOutcome::start_s);
  add_both(jobs, runs, &Operation::jobs, "finish_{}_s", "s", &JobOutcome::finish_s);
  add_both(jobs, runs, &Operation::jobs, "wait_{}_s", "s", &JobOutcome::wait_s);
  add_both(jobs, runs, &Operation::jobs, "run_{}_s", "s", &JobOutcome::run_s);
  add_both(jobs, runs, &Operation::jobs, "interruptions_{}", "1", &JobOutcome::interruptions);
  return pack_tables({history, jobs});
}

void check_operation_rows(const Sweep& sweep, const RunOptions& options) {
  std::set<std::string> warnings;
  for (std::size_t row = 0; row < sweep.rows(); ++row) {
    const Point point = sweep.point(row);
    for (std::string& warning : warnings_of(point, read_input(point))) warnings.insert(std::move(warning));
    if (options.progress) options.progress(0);
  }
  std::ranges::for_each(warnings, options.warn);
}

std::string in_long_units(double seconds) {
  if (seconds >= 360'000) return fmt::format("{:.0f} h", seconds / 3600);
  if (seconds >= 3600) return fmt::format("{:.3g} h", seconds / 3600);
  return seconds >= 60 ? fmt::format("{:.3g} min", seconds / 60) : fmt::format("{:.3g} s", seconds);
}

std::string in_days(double days) { return fmt::format("{:g} day{}", days, days == 1 ? "" : "s"); }

/// Returns the day on which the last job finishes on either wiring, which is infinite if some job does not.
double last_finish_days(const BothRuns& runs) {
  double last_s = 0;
  for (const Operation& run : runs) {
    for (const JobOutcome& job : run.jobs)
      last_s = std::isnan(job.finish_s) ? INFINITY : std::max(last_s, job.finish_s);
  }
  return last_s / day_s;
}

/// `last_finishes` has, for each length of run, the latest finish in any of its rows. Both are in days.
void warn_of_idle_days(const std::map<double, double>& last_finishes, const Point& point, const RunOptions& options) {
  for (const auto& run : last_finishes) {
    if (run.second >= run.first / 2) continue;
    const double step = run.second < 1 ? 0.01 : 1;
    options.warn(fmt::format(
        "{}: the last job ends after {}, so the pod is idle for most of --days {:g}, which lowers the utilization; "
        "--days {:g} covers the log",
        point.origin("jobs"), in_long_units(run.second * day_s), run.first,
        (std::floor(run.second / step) + 1) * step));
  }
}

}  // namespace

OperationStudy::OperationStudy(const Sweep& sweep, const RunOptions& options, bool with_detail) : sweep_(sweep) {
  check_operation_rows(sweep, options);
  std::map<double, double> last_finishes;
  for (std::size_t row = 0; row < sweep.rows(); ++row) {
    const Point point = sweep.point(row);
    const OperationInput input = read_input(point);
    const auto run = [&](CubeWiring wiring, double runs_before) {
      const Progress progress = [&](double share) {
        const double rows_done = static_cast<double>(row) + (runs_before + share) / 2;
        if (options.progress) options.progress(rows_done / static_cast<double>(sweep.rows()));
      };
      progress(0);
      return operate(input.pod, wiring, *input.log, input.shapes, input.conditions, progress);
    };
    const BothRuns runs{run(CubeWiring::optical, 0), run(CubeWiring::fixed, 1)};
    rows_.add_row(operation_row(sweep, point, input, runs));
    details_.push_back(with_detail ? pack_history(input, runs) : "");
    double& last = last_finishes[point.number("days")];
    last = std::max(last, last_finish_days(runs));
  }
  warn_of_idle_days(last_finishes, sweep.point(0), options);
}

void OperationStudy::store(OutputFile& output) const {
  write_results(output, {.rows = rows_,
                         .identity = "podsim ocs operate",
                         .scenario_of = [&](std::size_t row) { return operation_scenario(sweep_.point(row)); },
                         .detail_of = [&](std::size_t row) { return details_[row]; }});
}

std::optional<TableView> operation_view(const Table& table) {
  if (table.find("utilization_ocs") == nullptr) return std::nullopt;
  const auto restart = [](double seconds) { return seconds == 0 ? "0" : in_long_units(seconds); };
  return TableView{{{"system", "{}"},
                    {"jobs", "{}"},
                    {"ranks", "a full queue of jobs of {} ranks"},
                    {.name = "days", .phrase = "{}", .format = in_days},
                    {.name = "host_mtbf_s", .phrase = "a host fails every {}", .format = in_long_units},
                    {.name = "repair_time_s", .phrase = "repairs of {}", .format = in_long_units},
                    {.name = "restart_time_s", .phrase = "restarts of {}", .format = restart},
                    {"seed", "seed {}"}},
                   {{.name = "utilization_ocs", .always = true, .format = format_percent},
                    {.name = "utilization_static", .always = true, .title = "static", .format = format_percent},
                    {.name = "finished_ocs", .always = table.find("jobs") != nullptr},
                    {.name = "finished_static", .always = table.find("jobs") != nullptr, .title = "static"},
                    {.name = "mean_wait_ocs_s", .format = in_long_units},
                    {.name = "mean_wait_static_s", .title = "static", .format = in_long_units},
                    {.name = "interruptions_ocs", .always = true},
                    {.name = "interruptions_static", .always = true, .title = "static"},
                    {.name = "moved_circuits", .always = true}}};
}

}  // namespace podsim::operation
