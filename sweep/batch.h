#pragma once

#include <algorithm>
#include <cstddef>

#include "settings/system.h"
#include "sweep/sweep.h"

namespace podsim {

/// Rows that share a fabric, from one of them on.
struct Batch {
  Batch(const Sweep& sweep, std::size_t first_row)
      : first(first_row),
        end(sweep.batch_end(first)),
        step(std::max<std::size_t>(1, sweep.point(first).list("job").size())),
        system(read_system(sweep.point(first))),
        blueprint(read_blueprint(sweep.point(first), system)) {}

  std::size_t points() const { return (end - first) / step; }

  std::size_t first;
  std::size_t end;
  std::size_t step;  // how many rows one point gives
  System system;
  Blueprint blueprint;
};

template <typename Action>
void for_each_batch(const Sweep& sweep, const Action& action) {
  for (std::size_t row = 0; row < sweep.rows(); row = sweep.batch_end(row)) action(Batch(sweep, row));
}

/// Each thread needs memory in proportion to the fabric.
inline int affordable_threads(std::size_t links) {
  constexpr std::size_t links_in_all_threads = 20'000'000;
  return static_cast<int>(std::clamp<std::size_t>(links_in_all_threads / (links + 1), 1, 1024));
}

}  // namespace podsim
