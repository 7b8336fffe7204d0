// How an axis-by-axis all-reduce shares its buffer among the channels that start on each axis.
#pragma once

#include <cstddef>
#include <vector>

#include "topology/lattice.h"

namespace podsim {

/// The axes that have links, in the order in which the channel that starts on the axis with index `channel` among them
/// reduces them.
std::vector<int> axis_order(const Lattice& torus, std::size_t channel);

/// The share of the buffer that starts on each axis that has links. The shares add up to 1, and are equal on a cube.
/// Otherwise a search minimizes the time without latency, where channels that meet on an axis share it equally.
std::vector<double> channel_shares(const Lattice& torus, const std::vector<double>& axis_rates);

}  // namespace podsim
