// Runs every row of a sweep. All rows are checked first, so bad input is refused before any work is done.
#pragma once

#include <cstddef>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "core/table.h"
#include "sweep/finished_rows.h"
#include "sweep/row.h"
#include "sweep/share.h"
#include "sweep/sweep.h"
#include "topology/fabric.h"

namespace podsim {

/// Any callback may be empty.
struct RunOptions {
  std::optional<int> threads;
  std::function<void(const std::string&)> warn;
  Progress progress;

  /// Receives each finished row with its detail, in any order and from one thread at a time.
  std::function<void(std::size_t row, const Fabric&, const RowResult&)> detail;
};

/// A row that cannot finish keeps its place, with the reason as its status.
Table run_sweep(const Sweep& sweep, const RunOptions& options);

/// None yet, under the sweep's columns.
FinishedRows no_rows_of(const Sweep& sweep);

/// The rows of a sweep that are not finished yet, to hand out to threads or processes. Any thread may call it.
class SweepRun {
 public:
  /// Checks the inputs, and estimates the work.
  SweepRun(const Sweep& sweep, const RunOptions& options, FinishedRows& rows);

  /// The first row of a point that is neither finished nor handed out.
  std::optional<std::size_t> next();

  void add(const FinishedPoint& point);
  bool is_done();

  /// Tells the options' `progress`, which may throw, of the finished points and this share of one that runs.
  void report(std::size_t row = 0, double share = 0);

  /// For this process. `keep` must call `add`.
  SweepShare share(bool detail, KeepPoint keep);

  Table finish();

 private:
  const Sweep& sweep_;
  const RunOptions& options_;
  FinishedRows& rows_;
  std::vector<double> work_;  // by row; zero unless it is the first of a point that has to run
  double all_work_ = 0;

  std::mutex mutex_;
  std::size_t next_row_ = 0;
  double work_done_ = 0;
  double share_done_ = 0;
};

/// One row of figures for each fabric, which `visit` also sees.
Table survey_sweep(const Sweep& sweep, const RunOptions& options, const std::function<void(const Fabric&)>& visit);

}  // namespace podsim
