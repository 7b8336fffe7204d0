// The summary figures of a fabric, which `podsim topology` prints.
#pragma once

#include <cstdint>

#include "topology/fabric.h"

namespace podsim {

/// The size, path lengths and bisection bandwidth of a fabric. Hops are counted along the routes that traffic takes.
struct Survey {
  std::uint32_t chips = 0;
  std::uint32_t switches = 0;
  std::uint64_t cables = 0;    // those that are not dead
  std::uint32_t diameter = 0;  // the most hops between two chips; 0 if a graph leaves some pair without a route
  double mean_hops = 0;        // over ordered pairs of distinct chips; NaN if there are none, or if one has no route
  Bandwidth bisection;
};

Survey survey(const Fabric& fabric, int threads);

}  // namespace podsim
