// The size of a packet run, found before anything is built for it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "collectives/program.h"
#include "topology/fabric.h"

namespace podsim {

/// Returns why the packet engine cannot hold the program in `memory`, or within its own limits; nothing if it may. The
/// estimate counts ports, endpoints and queue pairs but no packets, so it refuses no run that would fit.
std::optional<std::string> why_too_large(const Fabric& fabric, const Program& program, Bytes memory,
                                         bool fast_forward = false);

}  // namespace podsim
