// Ways round the dead links of a torus. Only the routes that meet one are changed, to the first of these that works:
//
//   1. The same legs, with those before the broken one and those after it changing places. It is no longer, it spreads
//      a dead link's traffic over all the parallel rings, and it leaves the other axes about as evenly loaded as
//      before.
//   2. Any other order of the axes.
//   3. A step to the side first, in every direction that gives a shortest detour.
//   4. A shortest path, by search. One byte a chip is then kept for each source that needs one.
#pragma once

#include <cstdint>
#include <exception>
#include <mutex>
#include <vector>

#include "topology/scale_up/torus/torus_grid.h"

namespace podsim {

using Walks = boost::container::small_vector<Walk, 4>;

struct CutApart : std::exception {};

/// Safe to share among threads.
class Detours {
 public:
  explicit Detours(const TorusGrid& grid)
      : grid_(grid), trees_(grid.dead_ends().empty() ? 0 : grid.lattice().chips()) {}

  /// The walks among which a displacement's traffic is split evenly. Throws CutApart if there is none.
  Walks walks(Chip from, const Offset& way) const;

 private:
  struct Tree {
    std::once_flag searched;
    std::vector<std::uint8_t> arrival;  // by chip: the direction of the last step to it
  };

  Walks in_any_order(Chip from, const Offset& way) const;
  Walks with_side_step(Chip from, const Offset& way) const;
  Walk by_search(Chip from, Chip to) const;

  const TorusGrid& grid_;
  mutable std::vector<Tree> trees_;  // by source
};

}  // namespace podsim
