#pragma once

#include <vector>

#include "cli/invocation.h"

namespace podsim {

/// Runs the sweep that the systems make, and stores and prints its rows. Returns the exit status.
int run_study(const Invocation& invocation, std::vector<Settings> systems);

}  // namespace podsim
