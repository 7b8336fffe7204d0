#pragma once

#include <ostream>

#include "topology/ocs/planner.h"

namespace podsim {

/// For people: which slice has each cube, what happened to each slice, and what is down.
void write_pod_map(std::ostream& out, const CubePod& pod, const PodState& before, const PodState& after);

}  // namespace podsim
