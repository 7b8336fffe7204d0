// Routes round dead links, for any network that has no rule of its own.
//
// A connection on fixed paths keeps those that are intact. The others, and all sprayed or striped connections, follow
// shortest live paths: hashed afresh at each hop in a network that hashes, and otherwise split evenly. So a Clos may
// send a packet down and up again, and in a domain chips relay for each other.
//
// In a network that adapts, the flow engine's loads follow the capacities of slow links too.
#pragma once

#include <memory>

#include "topology/fabric.h"
#include "topology/faults/detour_paths.h"

namespace podsim {

/// A network in one state of the fabric.
struct ReroutedNetwork {
  std::shared_ptr<const Network> network;
  std::shared_ptr<const DetourPaths> paths;  // null if the network keeps its healthy routes
};

/// Returns the `network` with routes that avoid the dead links of `health`, and its slow ones as far as the network
/// adapts. Detours do not load a bundle's links evenly, so this marks as `unbundled` the links of each damaged domain,
/// or of the whole scale-out plane.
ReroutedNetwork detour(const Fabric& healthy, NetworkId id, std::shared_ptr<const Network> network, Health& health);

}  // namespace podsim
