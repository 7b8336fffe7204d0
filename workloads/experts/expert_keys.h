// The keys that describe a dispatch or a combine, and the call that they give.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "library/collective_call.h"
#include "settings/system.h"

namespace podsim {

std::span<const Key> expert_keys();

/// Returns the point's `hidden`, or else its model's. Throws an InputError if it has neither.
std::uint32_t read_hidden(const Point& point);

/// Returns the point's dispatch or combine, with rank r on `chips[r]`, or on chip r if that is empty. Throws an
/// InputError if the keys are incomplete or contradict each other.
CollectiveCall read_expert_call(const Point& point, const std::vector<Chip>& chips, const System& system,
                                const Blueprint& blueprint);

}  // namespace podsim
