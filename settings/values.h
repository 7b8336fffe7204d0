// Checks the values that a user wrote against their key's entry.
#pragma once

#include <string>
#include <vector>

#include "settings/key.h"
#include "settings/settings.h"

namespace podsim {

/// Checks what was written for a key, and spells out its lists ("8,72") and doubling ranges ("1KiB..8GiB").
/// Throws an InputError that starts with `origin`.
Setting make_setting(const Key& key, const std::vector<std::string>& written, std::string origin);

}  // namespace podsim
