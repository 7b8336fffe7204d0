// Routes round dead links, for any network that has no rule of its own.
//
// A connection on fixed paths keeps those that are intact. The others, and all sprayed or striped connections, follow
// shortest live paths: hashed afresh at each hop in a network that hashes, and otherwise split evenly. So a Clos may
// send a packet down and up again, and in a domain chips relay for each other. No route mixes the two networks.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "topology/fabric.h"

namespace podsim {

/// Returns the tier's network with routes that avoid the `dead` links. Detours do not load a bundle's links evenly, so
/// this marks as `unbundled` the links of each damaged domain, or of the whole scale-out network.
std::shared_ptr<const Network> detour(const Fabric& healthy, Tier tier, std::span<const LinkId> dead,
                                      std::vector<bool>& unbundled);

}  // namespace podsim
