// Routes round dead links, for any network that has no rule of its own.
//
// A connection on fixed paths keeps those that are intact. The others, and all sprayed or striped connections, follow
// shortest live paths: hashed afresh at each hop in a network that hashes, and otherwise dealt evenly. So a Clos may
// send a packet down and up again, and in a domain chips relay for each other. No route mixes the two networks.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "topology/fabric.h"

namespace podsim {

/// Marks as `apart` the links that it no longer loads by bundle: those of each damaged domain, or of the whole Clos.
std::shared_ptr<const Network> detour(const Fabric& healthy, Tier tier, std::span<const LinkId> dead,
                                      std::vector<bool>& apart);

}  // namespace podsim
