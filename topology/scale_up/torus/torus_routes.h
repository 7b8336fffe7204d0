// The routes of one torus: in dimension order, optimised round dead optical switches, and with plain detours round any
// other dead links.
#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <span>

#include "topology/scale_up/torus/dead_switches.h"
#include "topology/scale_up/torus/torus_detours.h"
#include "topology/scale_up/torus/torus_grid.h"

namespace podsim {

/// The live links of one torus, and its routes. Threads may share one.
class TorusRoutes {
 public:
  /// `cube` is the result of optical_cube.
  TorusRoutes(const Lattice& torus, std::span<const ChipLink> dead, const std::optional<Lattice>& cube,
              const AxisRates& rates)
      : grid_(torus, dead), detours_(grid_), switches_(cube ? DeadSwitches::find(grid_, *cube, rates) : nullptr) {}

  const TorusGrid& grid() const { return grid_; }
  bool damaged() const { return !grid_.dead_exits().empty(); }

  /// Returns null if no optical switch is dead.
  const DeadSwitches* dead_switches() const { return switches_.get(); }

  /// Returns the walks among which a displacement's traffic is split evenly. Throws NoRoute if there is none.
  Walks walks(Chip from, const Offset& displacement) const {
    if (switches_) {
      Walks found = switches_->walks(from, displacement);
      if (switches_->grid().dead_exits().size() == grid_.dead_exits().size() ||
          std::ranges::all_of(found, [&](const Walk& walk) { return grid_.is_intact(from, walk); })) {
        return found;
      }
    }
    return detours_.walks(from, displacement);
  }

 private:
  TorusGrid grid_;
  Detours detours_;
  std::unique_ptr<const DeadSwitches> switches_;
};

}  // namespace podsim
