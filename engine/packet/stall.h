// Explains a deadlock in the packet engine.
#pragma once

#include <string>
#include <string_view>

#include "engine/packet/network_state.h"

namespace podsim {

/// The error message for a run that has no events left but is not done. It has `waiting`, from
/// Endpoints::describe_waiting, and then the links that block each other through PFC or credits.
std::string describe_stall(const NetworkState& net, std::string_view waiting);

}  // namespace podsim
