// The error for a connection between chips that dead links have left without a route.
#pragma once

#include "topology/fabric.h"

namespace podsim {

/// Throws a RunError that names the chips that are cut off from the largest connected part of a network. The network
/// is the chip's own domain if the tier is scale-up, and otherwise the whole scale-out network.
[[noreturn]] void report_cut_off(const Fabric& fabric, Tier tier, Chip chip);

}  // namespace podsim
