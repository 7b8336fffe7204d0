// The two steps that build a fabric: sizing a system's hardware to a blueprint, and wiring that blueprint.
#pragma once

#include "topology/fabric.h"

namespace podsim {

/// Sizes the hardware. Throws an InputError if it cannot be built at that size.
Blueprint draw_blueprint(const Hardware& hardware, const SizeRequest& request);

/// Wires the blueprint and applies its faults. Throws an InputError if a fault names something that is not there.
Fabric build_fabric(const Blueprint& blueprint);

}  // namespace podsim
