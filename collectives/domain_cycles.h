#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "collectives/grouping.h"
#include "topology/link.h"

namespace podsim {

/// Directed cycles through the chips of one domain, numbered from 0, that together load its links evenly.
struct DomainCycles {
  std::uint32_t count = 1;
  std::function<std::vector<Chip>(std::uint32_t index)> cycle;
};

DomainCycles domain_cycles(const GroupLayout& layout, std::uint32_t chips);

}  // namespace podsim
