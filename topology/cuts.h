// The narrow places of a fabric: sets of chips, and the most that can flow from them to the rest.
//
// Each capacity is an exact maximum flow, but only the sets that the wiring suggests are tried, since the narrowest
// half of a graph is NP-hard to find. The cost is a pass over the links for each set.
#pragma once

#include <cstdint>
#include <vector>

#include "topology/fabric.h"

namespace podsim {

struct Cut {
  std::vector<bool> inside;  // by chip
  Bandwidth capacity;        // one way, nominal less what faults take for good
};

/// The most that can flow from the chips marked `inside` to the other chips.
Bandwidth cut_capacity(const Fabric& fabric, const std::vector<bool>& inside);

/// The narrowest split of the chips into halves: by number, along each torus axis, and through every domain.
Cut bisection(const Fabric& fabric);

/// Each of those halvings, and the cuts round a chip, the chip that faults hit hardest, a domain, a leaf and a pod.
/// A given graph suggests its own (given/narrow_places.h).
std::vector<Cut> narrow_cuts(const Fabric& fabric);

}  // namespace podsim
