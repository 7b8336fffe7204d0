// Simulates a pod's jobs from event to event, while its hosts fail and are repaired.
//
// Whenever there is room, the oldest waiting job that fits starts, and nothing is reserved for one that does not fit. A
// failure interrupts the jobs on its cube. Each is healed if the pod can do that, and otherwise gives up its slice and
// waits again, keeping its age and the work that it has done.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/progress.h"
#include "core/table.h"
#include "studies/operation/host_failures.h"
#include "studies/operation/job_log.h"
#include "studies/operation/slice_allocator.h"

namespace podsim::operation {

/// The equal parts of a run for which its history holds means. They are the hours of 30 days.
inline constexpr std::size_t history_intervals = 720;

struct Conditions {
  double end_s = 0;
  double restart_s = 0;  // how long an interrupted job holds its slice before it runs again
  Reliability reliability;
};

/// What became of one job by the end.
struct JobOutcome {
  double start_s = undefined;  // when it first got a slice
  double finish_s = undefined;
  double wait_s = 0;  // all its time in the queue
  double run_s = 0;
  std::uint32_t interruptions = 0;
};

/// Means over one interval of the history.
struct Interval {
  double utilization = 0;  // the share of the pod's chips that run a job's ranks
  double down = 0;         // the share of its cubes that are down
  double waiting_jobs = 0;
};

struct Operation {
  std::vector<JobOutcome> jobs;  // in the log's order
  std::vector<Interval> history;
  std::uint64_t host_failures = 0;
  std::uint64_t moved_circuits = 0;
  std::uint64_t steps = 0;  // the simulator's work: the events handled, and the waiting jobs looked at

  double utilization() const;
};

/// `shapes` has a legal slice of the pod for each of the log's requests.
Operation operate(const CubePod& pod, CubeWiring wiring, const JobLog& log, const std::vector<SliceShape>& shapes,
                  const Conditions& conditions, const Progress& progress = {});

}  // namespace podsim::operation
