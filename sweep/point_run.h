// Runs one point of a sweep: its workload once, or once for each trial.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "settings/system.h"
#include "sweep/row_fabric.h"
#include "workloads/workload.h"

namespace podsim {

/// The `status` of a row that finished. Any other status is the reason why the row could not.
inline constexpr std::string_view status_ok = "ok";

/// One row's result, with what is found in the same way for every kind of workload.
struct RowRun {
  RowResult result;  // of the median trial
  std::string status{status_ok};
  double bound_s = undefined;
  double p99_s = undefined;  // this and the next are over the trials, and undefined for a single one
  double worst_s = undefined;
  double wall_s = 0;
  std::shared_ptr<const RowFabric> own;  // null if the row ran on its batch's fabric

  const Fabric& fabric(const Fabric* of_batch) const { return own ? own->fabric : *of_batch; }
};

struct PointRun {
  std::unique_ptr<Workload> workload;  // with the point's own seed
  std::vector<RowRun> rows;
  std::shared_ptr<ScheduleStore> schedules;  // holds those that the run synthesised
};

/// What the points of a batch share.
struct BatchFabric {
  const System& system;
  const Fabric& fabric;
  const LowerBound& bound;
  std::shared_ptr<ScheduleStore> schedules;
  bool refuses_past_limits;  // a run past a limit throws an InputError, rather than failing its row
};

/// A run that cannot finish gives the reason as its rows' status.
PointRun run_point(const Point& point, const BatchFabric& batch, const RunContext& context);

/// Returns "all-reduce of 1 GiB on h100 with 8 ranks", as the start of a message.
std::string describe_run(const Workload& workload, const System& system, const Blueprint& blueprint);

}  // namespace podsim
