// A Clos network of one to three tiers, in which a packet climbs no higher than it must. clos_layout.h sizes it.
//
// Spraying sends a connection's packets over all paths in rotation. ECMP hashes each queue pair to one path, with
// independent bits of the hash at each switch.
#pragma once

#include "topology/scale_out/generator.h"

namespace podsim {

ScaleOutGenerator clos_generator();

}  // namespace podsim
