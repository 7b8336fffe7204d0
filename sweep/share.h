// One process's share of a sweep. Each thread asks for a point when it comes free, and hands over its results at once.
// A fabric is built once for its batch. Flow points run side by side, and a packet point has all the threads.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>

#include "sweep/finished_rows.h"
#include "sweep/row.h"
#include "sweep/sweep.h"

namespace podsim {

/// Receives a point's cells, with the results that they were made from.
using KeepPoint = std::function<void(FinishedPoint, const Fabric&, std::span<const RowResult>)>;

/// A point goes by its first row. Several threads may call `progress` and `keep` at once.
struct SweepShare {
  std::optional<int> threads;
  bool detail = false;
  std::function<std::optional<std::size_t>()> next;  // in rising order, until there is none
  std::function<void(std::size_t row, double share)> progress;
  KeepPoint keep;
};

/// The sweep's inputs must have been checked.
void run_share(const Sweep& sweep, const SweepShare& share);

}  // namespace podsim
