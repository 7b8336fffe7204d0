// The key `network`, which lays a file of configs/networks over a system. A profile holds a scale-out network's
// transport, balancing and latencies, and never its rate or wiring.
#pragma once

#include <string_view>

#include "settings/settings.h"

namespace podsim {

/// Lays the named profile over `system`, and records the name in its key `network`. A system that has this profile
/// already stays as it is, so that the values fitted on top of the profile survive. Throws an InputError for an unknown
/// name.
void apply_network(std::string_view name, Settings& system);

/// Does what `extend` does. If `changes` names a network, its profile goes between `system` and the other changes.
void extend_system(Settings& system, Settings changes);

}  // namespace podsim
