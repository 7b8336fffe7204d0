// The expected share of a pod's chips that sit in whole slices, when hosts fail independently and one takes out its
// cube.
#pragma once

#include <cstdint>

#include "topology/ocs/cube_pod.h"

namespace podsim {

struct Goodput {
  double with_ocs;  // any healthy cubes make a slice
  double wired;     // slices are fixed, disjoint blocks
};

/// Exact, from the binomial distribution of healthy cubes.
Goodput goodput(const CubePod& pod, std::uint32_t slice_cubes, double host_availability);

}  // namespace podsim
