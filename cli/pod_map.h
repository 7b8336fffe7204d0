// Shows a plan for an optically switched pod on the terminal.
#pragma once

#include <ostream>

#include "topology/ocs/planner.h"

namespace podsim {

/// Writes a map of which slice has each cube, a table of how each slice changed from `before` to `after`, and the cubes
/// and switches that are down.
void write_pod_map(std::ostream& out, const CubePod& pod, const PodState& before, const PodState& after);

}  // namespace podsim
