// Runs every row of a sweep, and keeps track of which rows are finished and how much work is left.
#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <vector>

#include "core/table.h"
#include "sweep/finished_rows.h"
#include "sweep/run_options.h"
#include "sweep/share.h"
#include "sweep/sweep.h"
#include "topology/bill.h"
#include "topology/fabric.h"

namespace podsim {

/// Runs a sweep in this process, and stores nothing. A row that cannot finish keeps its place, with the reason as its
/// status. A whole study goes through session/session.h instead.
Table run_sweep(const Sweep& sweep, const RunOptions& options);

/// Returns an empty set of rows that has the sweep's columns.
FinishedRows no_rows_of(const Sweep& sweep);

/// The queue of a sweep's unfinished points, which it hands out to threads or processes. Any thread may call it.
class SweepRun {
 public:
  /// Checks every row, and estimates the work of those that `rows` lacks. It refers to its arguments.
  SweepRun(const Sweep& sweep, const RunOptions& options, FinishedRows& rows);

  /// Returns the first row of a point that is neither finished nor handed out, or nothing if there is none.
  std::optional<std::size_t> next();

  void add(const FinishedPoint& point);
  bool is_done();

  /// Tells the options' `progress`, which may throw, of the finished points and of this share of the point at `row`.
  void report(std::size_t row = 0, double share = 0);

  /// Returns the share of the sweep for this process's threads. `keep` must call `add`.
  SweepShare share(bool detail, KeepPoint keep);

  /// Returns all rows, with the columns that compare rows filled in. The sweep must be done.
  Table finish();

 private:
  const Sweep& sweep_;
  const RunOptions& options_;
  FinishedRows& rows_;
  std::vector<double> work_;  // by row; zero unless it is the first of a point that has to run
  double all_work_ = 0;

  std::mutex mutex_;  // guards `rows_` and the members below
  std::size_t next_row_ = 0;
  double work_done_ = 0;
  double share_done_ = 0;  // the progress that was last reported, which never goes back
};

/// Returns one row of figures for each fabric of the sweep. `visit` sees each fabric, and may be empty.
Table survey_sweep(const Sweep& sweep, const RunOptions& options,
                   const std::function<void(const Fabric&, const Bill&)>& visit);

}  // namespace podsim
