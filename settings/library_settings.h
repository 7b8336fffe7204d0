// Reads the [library] table of a system.
#pragma once

#include "collectives/library_parameters.h"
#include "settings/point.h"
#include "topology/hardware.h"

namespace podsim {

/// The keys give a protocol's rates as shares of a chip's scale-up bandwidth, which comes from `hardware`.
LibraryParameters read_library(const Point& point, const Hardware& hardware);

}  // namespace podsim
