// Plans the next state of a pod after some changes. A slice that is not reshaped and has lost no cube keeps its cubes
// and circuits. The others are placed one after another, each keeping as many circuits as it can (embedding.h).
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "topology/ocs/pod_state.h"

namespace podsim {

/// What the user asks of a pod, and what has failed or been repaired since its last state.
struct PodChanges {
  std::vector<Slice> slices;          // to add or reshape; their cubes are ignored
  std::vector<std::string> releases;  // the names of the slices to remove
  Outages failed;
  Outages repaired;
};

/// The next state of a pod, and the cost of reaching it.
struct Plan {
  PodState state;
  std::size_t moved_circuits = 0;  // the circuits that the old state did not have
  Time reconfigure_time;           // zero if no circuit moves, and otherwise fixed, since all switches move at once
};

/// Applies the changes. If they do not fit, throws an InputError that says what would.
Plan plan_pod(const CubePod& pod, const PodState& old, const PodChanges& changes);

/// Counts the circuits of `after` that start at the slice's cubes and are not in `before`.
std::size_t moved_in(const Slice& slice, const PodState& before, const PodState& after);

}  // namespace podsim
