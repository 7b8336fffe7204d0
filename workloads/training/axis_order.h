// The order in which consecutive ranks fill the axes of a torus, which decides the axes that each group takes. On
// 4x4x8 with tp 8, the order xyz makes a tensor group a 4x2 patch, and zxy makes it a whole ring along z.
#pragma once

#include <string>
#include <vector>

#include "settings/point.h"
#include "topology/blueprint.h"
#include "workloads/run_settings.h"

namespace podsim::training {

/// Every axis of a torus once, the one along which ranks count fastest first. It is empty if there is no torus, or if
/// a placement puts the ranks.
using AxisOrder = std::vector<int>;

/// Returns the value of `axis_order`, such as "zxy".
std::string format_axis_order(const AxisOrder& order);

/// Whether the chips along an axis close into a ring by themselves. A twist opens the rings of the short axes.
bool is_ring(const Lattice& torus, int axis);

/// Lists the orders, starting with xyz, but for those that only swap axes of the same length, wrapping and rate.
std::vector<AxisOrder> distinct_axis_orders(const Blueprint& blueprint);

/// Returns the point's order, by default xyz. Throws an InputError if the order does not name the torus's axes, or if a
/// placement is given too.
AxisOrder read_axis_order(const Point& point, const Blueprint& blueprint);

/// Returns the point's settings with the ranks, late ones included, placed in its order.
RunSettings with_axis_order(RunSettings settings, const Point& point, const Blueprint& blueprint);

}  // namespace podsim::training
