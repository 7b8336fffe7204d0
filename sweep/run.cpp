#include "sweep/run.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/error.h"
#include "settings/prices.h"
#include "sweep/batch.h"
#include "sweep/checks.h"
#include "sweep/columns.h"
#include "topology/builder/builder.h"

namespace podsim {

FinishedRows no_rows_of(const Sweep& sweep) {
  const Batch batch(sweep, 0);
  const Point point = sweep.point(0);
  const auto workload = read_workload(point, batch.system, batch.blueprint);
  Table blank;
  blank.add_row(result_row(sweep, point, batch.blueprint, {}, *workload, 0, {}));
  return {blank.columns(), sweep.rows()};
}

SweepRun::SweepRun(const Sweep& sweep, const RunOptions& options, FinishedRows& rows)
    : sweep_(sweep), options_(options), rows_(rows) {
  check_rows(sweep, options);
  work_ = estimate_work(sweep, options, rows);
  all_work_ = std::accumulate(work_.begin(), work_.end(), 0.0);
}

std::optional<std::size_t> SweepRun::next() {
  const std::lock_guard lock(mutex_);
  while (next_row_ < work_.size() && work_[next_row_] == 0) ++next_row_;
  return next_row_ < work_.size() ? std::optional(next_row_++) : std::nullopt;
}

void SweepRun::add(const FinishedPoint& point) {
  const std::lock_guard lock(mutex_);
  rows_.add(point);
  work_done_ += work_[point.first_row];
}

bool SweepRun::is_done() {
  const std::lock_guard lock(mutex_);
  return rows_.count() == rows_.total();
}

void SweepRun::report(std::size_t row, double share) {
  if (!options_.progress) return;
  const std::lock_guard lock(mutex_);
  if (all_work_ > 0) share_done_ = std::clamp((work_done_ + share * work_[row]) / all_work_, share_done_, 1.0);
  options_.progress(share_done_);
}

SweepShare SweepRun::share(bool detail, KeepPoint keep) {
  const auto next_unless_stopped = [this] {
    const auto row = next();
    if (row) report();
    return row;
  };
  return {options_.threads, detail, next_unless_stopped, [this](std::size_t row, double share) { report(row, share); },
          std::move(keep)};
}

Table SweepRun::finish() {
  ensure(is_done(), "a row of the sweep was never run");
  Table results = rows_.take();
  fill_scaling_efficiency(sweep_, results);
  warn_of_late_faults(sweep_, results, options_);
  if (const auto finish_kind = kind_of(sweep_.point(0)).finish)
    finish_kind({results, [this](std::size_t row) { return sweep_.point(row); }, options_.warn});
  return results;
}

Table run_sweep(const Sweep& sweep, const RunOptions& options) {
  FinishedRows rows = no_rows_of(sweep);
  SweepRun run(sweep, options, rows);
  run_share(sweep,
            run.share(false, [&](const FinishedPoint& point, const Fabric&, const PointRun&) { run.add(point); }));
  return run.finish();
}

Table survey_sweep(const Sweep& sweep, const RunOptions& options,
                   const std::function<void(const Fabric&, const Bill&)>& visit) {
  check_fabrics(sweep, options);
  Table table;
  for_each_batch(sweep, [&](const Batch& batch) {
    Blueprint surveyed = batch.blueprint;
    if (has_circuits(surveyed) && std::exchange(surveyed.hardware.scale_out.value().direct_connect.engineered, false)) {
      options.warn(
          "a survey has no traffic to engineer circuits for, so it shows even ones; store them with `podsim ocs "
          "engineer -o`");
    }
    const Fabric fabric = build_fabric(surveyed);
    const Bill bill = bill_of(fabric, read_catalogue(sweep.point(batch.first)));
    table.add_row(survey_row(sweep, batch.first, batch.blueprint,
                             survey(fabric, options.threads.value_or(available_threads())), bill));
    Blueprint with_planes = batch.blueprint;
    with_planes.shows_planes = true;
    if (visit) visit(with_planes.has_planes_apart() ? build_fabric(with_planes) : fabric, bill);
    if (options.progress) options.progress(static_cast<double>(batch.end) / static_cast<double>(sweep.rows()));
  });
  return table;
}

}  // namespace podsim
