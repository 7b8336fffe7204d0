// Detours round the dead links of a torus. Only the routes that meet one are changed, to the first of these that works:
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

/// Thrown when dead links leave no walk between two chips.
struct NoRoute : std::exception {};

/// Finds the walks of one torus that avoid its dead links. Threads may share one.
class Detours {
 public:
  explicit Detours(const TorusGrid& grid)
      : grid_(grid), trees_(grid.dead_exits().empty() ? 0 : grid.lattice().chips()) {}

  /// Returns the walks among which a displacement's traffic is split evenly. Throws NoRoute if there is none.
  Walks walks(Chip from, const Offset& displacement) const;

 private:
  /// The shortest paths from one source, found when they are first needed.
  struct Tree {
    std::once_flag searched;
    std::vector<std::uint8_t> arrival;  // for each chip, the direction of the last step to it
  };

  // These are methods 2, 3 and 4 of the list above. The first two return no walks if they fail.
  Walks in_any_order(Chip from, const Offset& displacement) const;
  Walks with_side_step(Chip from, const Offset& displacement) const;
  Walk by_search(Chip from, Chip to) const;

  const TorusGrid& grid_;
  mutable std::vector<Tree> trees_;  // indexed by source; empty if no link is dead
};

}  // namespace podsim
