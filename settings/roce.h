// The keys of a scale-out network that only the packet engine reads.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "settings/point.h"
#include "topology/fabric.h"

namespace podsim {

Roce read_roce(const Point& point);

/// Why such a key changes nothing here, or nothing if it does or is another key.
std::string_view why_roce_ignores(std::string_view key, const Point& point, bool by_packets);

/// Warnings of buffers too small for the packet engine to run at full rate, or without loss. Throws an InputError if a
/// switch cannot hold its headroom at all.
std::vector<std::string> check_buffers(const Fabric& fabric);

}  // namespace podsim
