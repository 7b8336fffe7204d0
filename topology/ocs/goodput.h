// A pod's goodput is the expected share of its chips that are in whole slices, when hosts fail independently and a
// failed host takes its cube down.
#pragma once

#include <cstdint>

#include "topology/ocs/cube_pod.h"

namespace podsim {

/// The goodput of a pod with and without optical switches, from 0 to 1.
struct Goodput {
  double with_ocs;  // any healthy cubes make a slice
  double wired;     // slices are fixed, disjoint blocks
};

/// Returns the exact goodput for slices of `slice_cubes` cubes, from the binomial distribution of healthy cubes.
Goodput goodput(const CubePod& pod, std::uint32_t slice_cubes, double host_availability);

}  // namespace podsim
