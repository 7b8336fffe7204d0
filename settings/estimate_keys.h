// The keys of [library.estimates], which docs/library.md describes.
#pragma once

#include <span>

#include "settings/key.h"

namespace podsim {

/// None has a default. One that a system leaves out takes its value from the table that `rules` names.
std::span<const Key> estimate_keys();

}  // namespace podsim
