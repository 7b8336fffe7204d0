#pragma once

#include <string>
#include <string_view>

#include "engine/packet/network_state.h"

namespace podsim {

/// For a run that has no event left while `waiting` holds: the links that block each other.
std::string describe_stall(const NetworkState& net, std::string_view waiting);

}  // namespace podsim
