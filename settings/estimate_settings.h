// Reads the [library.estimates] table of a system.
#pragma once

#include <memory>

#include "library/estimates.h"
#include "settings/point.h"
#include "topology/hardware.h"

namespace podsim {

/// Returns null unless the system names its `rules`. The rate of a NIC comes from `hardware`.
std::shared_ptr<const Estimates> read_estimates(const Point& point, const Hardware& hardware);

}  // namespace podsim
