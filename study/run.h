// Runs every row of a sweep. All rows are checked first, so bad input is refused before any work is done. A fabric is
// built once for its batch, whose flow rows run side by side.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>

#include "core/table.h"
#include "study/row.h"
#include "study/sweep.h"
#include "topology/fabric.h"

namespace podsim {

/// Any callback may be empty.
struct RunOptions {
  std::optional<int> threads;
  std::function<void(const std::string&)> warn;
  Progress progress;

  /// Receives each finished row with its detail, in order and on the calling thread.
  std::function<void(std::size_t row, const Fabric&, const RowResult&)> detail;
};

/// A row that cannot finish keeps its place, with the reason as its status.
Table run_sweep(const Sweep& sweep, const RunOptions& options);

/// One row of figures for each fabric, which `visit` also sees.
Table survey_sweep(const Sweep& sweep, const RunOptions& options, const std::function<void(const Fabric&)>& visit);

}  // namespace podsim
