// The narrow cuts of a fabric, which bound how fast a collective can be.
//
// Each capacity is an exact maximum flow, but only the sets that the wiring suggests are tried, since the narrowest
// half of a graph is NP-hard to find. The cost is a pass over the links for each set.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "topology/fabric.h"

namespace podsim {

/// A set of chips, and the most that can flow from them to the rest.
struct Cut {
  std::vector<bool> inside;  // for each chip, whether it is in the set
  Bandwidth capacity;        // in one direction, at nominal rates less what faults take for the whole run
};

/// Returns a link's nominal rate, less what faults take for the whole run.
inline Bandwidth best_rate(const Fabric& fabric, LinkId link) {
  return fabric.kind_of(link).nominal() * fabric.best_capacity(link);
}

/// Returns the most that can flow from the chips marked `inside` to the other chips.
Bandwidth cut_capacity(const Fabric& fabric, const std::vector<bool>& inside);

/// Returns the narrowest of these splits of the chips into halves: by number, along each torus axis, and through every
/// domain.
Cut bisection(const Fabric& fabric);

/// Returns every split that `bisection` tries, and the cuts round a chip, the chip that faults hit hardest, a domain,
/// a leaf on each rail, and a pod. For an imported graph it adds those of cut_candidates.h.
std::vector<Cut> narrow_cuts(const Fabric& fabric);

/// Returns the set with the least capacity for each of the `sources` in it, of all that leave out one of the `sinks`.
/// It limits an all-gather or a broadcast, and takes about one maximum flow for each sink (Zhao et al., ForestColl,
/// 2024). Returns nothing if a sink is cut off.
std::optional<Cut> tightest_cut(const Fabric& fabric, std::span<const Chip> sources, std::span<const Chip> sinks);

}  // namespace podsim
