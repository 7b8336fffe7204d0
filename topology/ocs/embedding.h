// Which cube goes in which place of a slice, so that as many circuits as possible can stay.
//
// This is a largest-common-subgraph problem, so it is searched: from the cubes staying where they are, and from the
// largest pieces of the old wiring that fit, each followed by annealing. It is repeatable. Tests compare it with an
// exhaustive search on small pods.
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "topology/ocs/cube_pod.h"

namespace podsim {

inline constexpr Cube no_cube = std::numeric_limits<Cube>::max();

struct EmbeddingProblem {
  Successors wanted;            // by place and axis
  Successors wired;             // by cube and axis: where its + face is joined now, or no_cube
  std::vector<Cube> available;  // in order of preference; at least as many as places
  std::vector<Cube> homes;      // by place: the available cube that is there now, or no_cube
};

/// By place, its cube. Among equally good answers, cubes stay in their homes.
std::vector<Cube> embed(const EmbeddingProblem& problem);

}  // namespace podsim
