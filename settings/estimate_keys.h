#pragma once

#include <span>

#include "settings/key.h"

namespace podsim {

inline std::span<const Key> estimate_keys() { return {}; }

}  // namespace podsim
