// The dead optical switches of a torus of cubes, and the routes that the torus would have if nothing else were dead.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include <boost/container_hash/hash.hpp>

#include "topology/hardware.h"
#include "topology/scale_up/torus/optimised_routes.h"
#include "topology/scale_up/torus/torus_detours.h"
#include "topology/scale_up/torus/torus_grid.h"

namespace podsim {

/// Returns one cube of the torus, wrapped onto itself, if optical switches join its cubes and routes can be optimised.
std::optional<Lattice> optical_cube(const Lattice& torus, const ScaleUp& domain);

/// The routes round a set of dead switches. Threads may share one.
class DeadSwitches {
 public:
  /// Both grids lack the links of the dead switches, and no others.
  DeadSwitches(TorusGrid torus, TorusGrid cube, const AxisRates& rates);

  /// Returns the switches whose link is dead in every cube, or null if there is none.
  static std::unique_ptr<const DeadSwitches> find(const TorusGrid& damaged, const Lattice& cube,
                                                  const AxisRates& rates);

  const TorusGrid& grid() const { return grid_; }
  Chip cube_chips() const { return cube_.lattice().chips(); }

  /// Returns the chip's number within its cube.
  Chip within_cube(Chip chip) const { return within_cube_[chip]; }
  /// Returns the chip of the first cube that has that number within it.
  Chip in_first_cube(Chip inside) const { return grid_.lattice().chip_at(cube_.lattice().position(inside)); }

  /// Returns the walks among which a displacement's traffic is split evenly. Throws NoRoute if there is none.
  Walks walks(Chip from, const Offset& displacement) const;

  /// Returns the result of the search for routes, which the first call makes. Its `loads` are empty if the switches cut
  /// the torus in two.
  const OptimisedRoutes& optimised() const;

 private:
  using RouteKey = std::pair<Chip, Offset>;  // a source within the cube, and a displacement

  TorusGrid grid_;
  TorusGrid cube_;
  Detours detours_;
  AxisRates rates_;
  std::vector<Chip> within_cube_;
  mutable std::once_flag searched_;
  mutable OptimisedRoutes optimised_;
  mutable std::unordered_map<RouteKey, const Walk*, boost::hash<RouteKey>> moved_walks_;
};

}  // namespace podsim
