#pragma once

#include <string>
#include <string_view>

#include "engine/packet/world.h"

namespace podsim {

/// For a run that has no event left while `waiting` holds: the links that block each other.
std::string describe_stall(const World& world, std::string_view waiting);

}  // namespace podsim
