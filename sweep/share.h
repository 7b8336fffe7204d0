// Runs one process's share of a sweep. Each thread asks for a point when it comes free, and hands over the results at
// once. A fabric is built once for its batch. Flow points run side by side, and a packet point has all the threads.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>

#include "sweep/finished_rows.h"
#include "sweep/point_run.h"
#include "sweep/sweep.h"

namespace podsim {

/// Receives a point's cells, with the fabric and the run that they were made from.
using KeepPoint = std::function<void(FinishedPoint, const Fabric&, const PointRun&)>;

/// Where a process gets its points, and where their results go. A point is named by its first row. Several threads may
/// call `progress` and `keep` at once.
struct SweepShare {
  std::optional<int> threads;
  bool detail = false;                               // whether the runs record each link's load and each stage's time
  std::function<std::optional<std::size_t>()> next;  // returns points in rising order, and then nothing
  std::function<void(std::size_t row, double share)> progress;
  KeepPoint keep;
};

/// Runs points until `share.next` has none left. The sweep's rows must have been checked.
void run_share(const Sweep& sweep, const SweepShare& share);

}  // namespace podsim
