// A batch is a run of consecutive rows of a sweep that share one fabric, which is therefore built once.
#pragma once

#include <algorithm>
#include <cstddef>

#include "settings/library_settings.h"
#include "sweep/point_run.h"
#include "sweep/sweep.h"
#include "workloads/registry.h"

namespace podsim {

struct Batch {
  /// The batch from `first_row` to the last row with the same fabric.
  Batch(const Sweep& sweep, std::size_t first_row)
      : first(first_row),
        end(sweep.batch_end(first)),
        step(rows_per_point(sweep.point(first))),
        system(read_system(sweep.point(first))),
        blueprint(blueprint_of(sweep.point(first), system)) {
    system.library = sized_library(sweep.point(first), system.library, blueprint);
  }

  std::size_t points() const { return (end - first) / step; }

  std::size_t first;  // the batch has the rows from `first` up to `end`
  std::size_t end;
  std::size_t step;  // how many rows one point gives
  System system;
  Blueprint blueprint;
};

template <typename Action>
void for_each_batch(const Sweep& sweep, const Action& action) {
  for (std::size_t row = 0; row < sweep.rows(); row = sweep.batch_end(row)) action(Batch(sweep, row));
}

/// Returns how many threads may work on a fabric of that many links, since each needs memory in proportion to them.
inline int affordable_threads(std::size_t links) {
  constexpr std::size_t links_in_all_threads = 20'000'000;
  return static_cast<int>(std::clamp<std::size_t>(links_in_all_threads / (links + 1), 1, 1024));
}

}  // namespace podsim
