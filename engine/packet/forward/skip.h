// What the two tests for a steady run (steady_messages.h and repeated_rounds.h) return.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/packet/kernel/event.h"

namespace podsim {

/// A period that need not be simulated, and the work that is done in it.
struct Skip {
  Picoseconds length = 0;           // 0 if nothing can be skipped
  std::vector<std::uint32_t> work;  // packets by sender, or rounds by team
};

}  // namespace podsim
