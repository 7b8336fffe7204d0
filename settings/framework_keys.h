// The keys of the table [training], which describes a training framework. The profiles of configs/frameworks set them,
// and a system that sets one overrides the profile. docs/training.md describes them.
#pragma once

#include <span>

#include "settings/key.h"

namespace podsim {

std::span<const Key> framework_keys();

}  // namespace podsim
