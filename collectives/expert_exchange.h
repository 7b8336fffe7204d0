// The programs of dispatch and combine. A dispatch sends each token to the ranks of its experts, and a combine is its
// mirror image: the same messages go the other way, and a rank adds up what it would have copied.
#pragma once

#include "collectives/assemble.h"
#include "collectives/expert_routing.h"

namespace podsim {

/// The program in which all groups run a dispatch or a combine at once, with the costs of the library's kernels.
/// `groups` must be in rank order. Groups that lie alike share at most three stages, which have no payloads.
Program build_expert_exchange(const Algorithm& algorithm, const ExpertRouting& routing, const Groups& groups,
                              const LibraryParameters& library);

/// Whether the program has uneven exchanges, whose cost to simulate grows with the square of a group's size.
bool lists_pairs(const Algorithm& algorithm, const ExpertRouting& routing, const Groups& groups);

}  // namespace podsim
