// From one state of a pod to the next. A slice that is not reshaped and has lost no cube keeps its cubes and circuits.
// The others are placed one after another, each keeping as many circuits as it can (embedding.h).
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "topology/ocs/pod_state.h"

namespace podsim {

struct PodChanges {
  std::vector<Slice> slices;  // to add or reshape; their cubes are ignored
  std::vector<std::string> releases;
  Outages failed;
  Outages repaired;
};

struct Plan {
  PodState state;
  std::size_t moved_circuits = 0;  // those that the old state did not have
  Time reconfigure_time;           // all switches move at once, so it is the same for any number but none
};

/// Throws an InputError that says what would fit if the changes do not.
Plan plan_pod(const CubePod& pod, const PodState& old, const PodChanges& changes);

/// The circuits of `after` that start at the slice's cubes and are not in `before`.
std::size_t moved_in(const Slice& slice, const PodState& before, const PodState& after);

}  // namespace podsim
