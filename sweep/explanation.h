// Where a row's time went, for `--explain`.
#pragma once

#include <cstddef>

#include "core/table.h"
#include "workloads/workload.h"

namespace podsim {

struct Explanation {
  Table steps;                    // the row's phases, or the listed transfers that end last
  Table links;                    // the busiest links
  std::size_t links_as_busy = 0;  // further links that are within 1% of the last one listed
};

/// The result must have its detail. `settings` are those of its workload.
Explanation explain(const Fabric& fabric, const RowResult& result, const RunSettings& settings);

}  // namespace podsim
