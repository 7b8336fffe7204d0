// The keys of a system file. docs/systems.md and docs/roce.md describe them for users.
#pragma once

#include <vector>

#include "settings/key.h"

namespace podsim {

std::vector<Key> system_keys();

}  // namespace podsim
