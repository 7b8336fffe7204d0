#pragma once

#include <span>

#include "settings/key.h"

namespace podsim {

inline std::span<const Key> evidence_keys() { return {}; }

}  // namespace podsim
