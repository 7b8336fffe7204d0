#pragma once

#include <cstdint>
#include <vector>

#include "collectives/algorithms.h"
#include "study/point.h"
#include "study/system.h"

namespace podsim {

/// What one row runs on its fabric.
struct Scenario {
  Grouping grouping;
  Collective collective = Collective::all_reduce;
  std::vector<const Algorithm*> candidates;  // the one asked for, or all that `auto` may choose
  Bytes size;
  bool packets = false;
  bool may_fold = true;
  std::uint64_t seed = 0;
  std::uint64_t max_events = 0;
};

/// Throws an InputError if no algorithm that the point allows can run.
Scenario read_scenario(const Point& point, const System& system, const Blueprint& blueprint);

}  // namespace podsim
