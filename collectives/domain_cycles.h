// The orders in which rings visit the chips of one scale-up domain.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "collectives/grouping.h"
#include "topology/link.h"

namespace podsim {

/// Directed cycles, each through every chip of one domain, that together load the domain's links evenly.
struct DomainCycles {
  std::uint32_t count = 1;

  /// Returns the chips of one cycle in order, numbered from 0 within the domain. `index` is below `count`.
  std::function<std::vector<Chip>(std::uint32_t index)> cycle;
};

/// The cycles for a domain of the layout with this many chips: several on a torus or a full mesh, and one on switches.
DomainCycles domain_cycles(const GroupLayout& layout, std::uint32_t chips);

}  // namespace podsim
