#pragma once

#include <cstdint>

#include "topology/fabric.h"

namespace podsim {

/// A fabric in figures. Hops are counted along the routes that traffic takes.
struct Survey {
  std::uint32_t chips = 0;
  std::uint32_t switches = 0;
  std::uint64_t cables = 0;
  std::uint32_t diameter = 0;
  double mean_hops = 0;  // over ordered pairs of distinct chips; NaN if there are none
  Bandwidth bisection;
};

Survey survey(const Fabric& fabric, int threads);

}  // namespace podsim
