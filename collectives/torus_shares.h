// How an axis-by-axis all-reduce shares its buffer among the channels that start on each axis.
#pragma once

#include <cstddef>
#include <vector>

#include "topology/lattice.h"

namespace podsim {

/// The linked axes in the order that a channel reduces them.
std::vector<int> axis_order(const Lattice& torus, std::size_t channel);

/// One share for each linked axis, adding up to 1. They are equal on a cube. Otherwise they are searched for the least
/// time without latency, where channels that meet on an axis share it equally.
std::vector<double> channel_shares(const Lattice& torus, const std::vector<double>& axis_rates);

}  // namespace podsim
