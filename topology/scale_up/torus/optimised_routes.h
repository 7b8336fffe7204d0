// Routes round dead optical switches, chosen to make the busiest link of an all-to-all as light as possible.
//
// A dead switch takes the same link from every cube, so the torus still looks the same from each cube. Routes are
// therefore chosen for the sources of the first cube only, and their loads are summed on one cube that wraps onto
// itself. TPU pods use the same symmetry (Zu et al., NSDI 2024), with an integer program in place of this local search.
//
// The routes that may change start on the axes that have lost links. Those axes are the bottleneck, so packets then
// wait for it at their source, and not in buffers that other traffic needs.
//
// The search then gives each link a price that rises steeply with its load, and moves one route at a time to its
// cheapest candidate. A candidate is a shortest walk made of two dimension-order walks, so it needs two virtual
// channels.
#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <vector>

#include "core/units.h"
#include "topology/scale_up/torus/torus_grid.h"

namespace podsim {

/// The rate of the links along each axis.
using AxisRates = std::array<Bandwidth, max_axes>;

using AxisSet = std::bitset<max_axes>;

/// The walk that takes the place of one shortest displacement, from one position in every cube.
struct OptimisedRoute {
  Chip source = 0;  // numbered within the cube
  Offset displacement{};
  double share = 1;  // of the pair's traffic, which is split evenly among its shortest displacements
  Walk walk;
};

/// The result of the search. A route that may be optimised and is not `moved` takes the `first_axes` first, if it can.
struct OptimisedRoutes {
  AxisSet first_axes;
  std::vector<OptimisedRoute> moved;
  ExitLoads loads;            // of an all-to-all among all the chips, on the links of any one cube
  std::uint32_t longest = 0;  // the most hops of any route
};

/// Returns whether the route from `source`, numbered within its cube, may change. Its ends must differ on every axis,
/// and lie in opposite layers of the last axis. Layers are a cube thick if that makes an even number of them, and
/// otherwise a chip thick. No line, plane or half of the torus holds such a pair, so collectives on those keep their
/// routes. So do consecutive chips.
bool may_optimise(const Lattice& torus, const Lattice& cube, Chip source, const Offset& displacement);

/// Returns the walk that takes the `first` axes in order, and then the others in order.
Walk walk_with_first(AxisSet first, const Offset& displacement);

/// Chooses the routes of `torus`, whose dead links are those of `cube` in each of its cubes. The routes are never worse
/// for an all-to-all than plain detours. Throws NoRoute if the torus is cut in two.
OptimisedRoutes optimise_routes(const TorusGrid& torus, const TorusGrid& cube, const AxisRates& rates);

}  // namespace podsim
