// What faults do to a fabric. A dead link is routed round. A slow one keeps its share of the routes, unless the network
// adapts.
//
// Of several faults on one link, or on one switch, the latest in time holds, so 100% is a repair. A link runs at the
// least of its own capacity and its switches'.
#pragma once

#include <vector>

#include "topology/fabric.h"

namespace podsim {

/// Returns whether the nodes are two blocks whose circuits are yet to be engineered for a row. Until then the fabric
/// has even circuits in their place, which say nothing about the circuits that a fault may name.
bool awaits_circuits(const Fabric& fabric, Node one, Node other);

/// Returns one direction of each link that the fault covers. Throws an InputError if there is none, unless the fault is
/// between two blocks that await their circuits.
std::vector<LinkId> links_hit(const Fabric& fabric, const Fault& fault);

/// Returns the fabric with its blueprint's faults applied. Those from time zero are in force, and each later time at
/// which a fault begins adds a change. `healthy` has no relayed routes yet, and each state gets its own.
Fabric with_faults(const Fabric& healthy);

}  // namespace podsim
