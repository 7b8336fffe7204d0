// Chips of one kind differ a little in speed, and every synchronised group waits for its slowest.
#pragma once

#include <cstdint>

namespace podsim::training {

/// Returns the expected maximum of `count` independent standard normal variables.
double expected_normal_maximum(std::uint32_t count);

}  // namespace podsim::training
