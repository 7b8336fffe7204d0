// The keys of a scale-out network that only the packet engine reads: PFC, buffers, loss and DCQCN.
#pragma once

#include <string>
#include <vector>

#include "settings/point.h"
#include "topology/fabric.h"

namespace podsim {

/// Throws an InputError if two thresholds are in the wrong order.
Roce read_roce(const Point& point);

/// Returns warnings of buffers that are too small for the packet engine to run at full rate, or without loss. Throws an
/// InputError if a switch cannot hold its headroom at all.
std::vector<std::string> check_buffers(const Fabric& fabric);

}  // namespace podsim
