// Routes of a generated fabric that use other chips' NICs: in a rail-only wiring, and round dead NICs.
//
// Such a route has up to three legs: across the sender's domain, over the scale-out network, and across the receiver's
// domain. Each leg is a route of its own network. relay_choice.h says where the legs meet. A relay costs only its
// links.
#pragma once

#include "topology/fabric.h"

namespace podsim {

/// Returns this state of a fabric with relayed routes, if its blueprint has relays. The domains must not be tori.
Fabric with_relays(Fabric state);

}  // namespace podsim
