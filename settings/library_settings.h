// Reads the [library] table of a system.
#pragma once

#include "collectives/library_parameters.h"
#include "settings/point.h"
#include "topology/blueprint.h"
#include "topology/hardware.h"

namespace podsim {

/// The keys give a protocol's rates as shares of a chip's scale-up bandwidth, which comes from `hardware`.
LibraryParameters read_library(const Point& point, const Hardware& hardware);

/// Returns `library` with its rates for a fabric of that size. They depend on it where the hardware does not say how
/// many links a chip has: in a full mesh of any size, and in a torus with any number of axes.
LibraryParameters sized_library(const Point& point, const LibraryParameters& library, const Blueprint& blueprint);

}  // namespace podsim
