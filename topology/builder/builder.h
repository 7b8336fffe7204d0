// From hardware to a blueprint, and from a blueprint to a fabric.
#pragma once

#include "topology/fabric.h"

namespace podsim {

/// Throws an InputError if the hardware cannot be built at that size.
Blueprint draw_blueprint(const Hardware& hardware, const SizeRequest& request);

/// Throws an InputError if a fault names something that is not there.
Fabric build_fabric(const Blueprint& blueprint);

}  // namespace podsim
