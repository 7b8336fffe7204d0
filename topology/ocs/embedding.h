// Chooses which cube goes in which place of a slice, so that as many existing circuits as possible can stay.
//
// This is a largest-common-subgraph problem, so a heuristic solves it. It starts once from the cubes where they are,
// and once from the largest pieces of the old wiring that fit, and anneals each start. The result is repeatable. Tests
// compare it with an exhaustive search on small pods.
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "topology/ocs/cube_pod.h"

namespace podsim {

inline constexpr Cube no_cube = std::numeric_limits<Cube>::max();

/// The wiring that a slice needs, and the wiring and cubes that the pod has.
struct EmbeddingProblem {
  Successors wanted;            // for each place and axis, the place that its + face must join
  Successors wired;             // for each cube and axis, the cube that its + face joins now, or no_cube
  std::vector<Cube> available;  // in order of preference; at least as many as places
  std::vector<Cube> current;    // for each place, the available cube that is there now, or no_cube
};

/// Returns the cube for each place. Among equally good answers, it prefers to leave cubes in their current places.
std::vector<Cube> embed(const EmbeddingProblem& problem);

}  // namespace podsim
