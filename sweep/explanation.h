// Where a row's time went.
#pragma once

#include "core/table.h"
#include "sweep/row.h"

namespace podsim {

struct Explanation {
  Table steps;                    // its phases, or the transfers of a traffic table that end last
  Table links;                    // the busiest
  std::size_t links_as_busy = 0;  // as the last of those, but left out
};

/// The result must have its detail.
Explanation explain(const Fabric& fabric, const RowResult& result);

}  // namespace podsim
