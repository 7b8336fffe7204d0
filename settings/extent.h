// Reads the keys that give a system its size and its faults: ranks, ranks_per_domain, shape, twist and faults.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "settings/system.h"
#include "topology/blueprint.h"

namespace podsim {

/// Returns the system at the point's size. A point that gives no size gets the smallest fabric with `ranks_needed`
/// chips, or one domain if that is zero. Unless `ranks_per_domain` is zero, it is the default of that key. A point
/// with a larger fabric gets the whole of that (see allocation.h).
Blueprint read_blueprint(const Point& point, const System& system, std::uint32_t ranks_needed,
                         std::uint32_t ranks_per_domain);

/// Throws an InputError if a fault names something that is not there. Returns warnings about the faults.
std::vector<std::string> check_faults(const Point& point, const Blueprint& blueprint);

}  // namespace podsim
