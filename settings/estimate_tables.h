// The files of configs/estimates, which are compiled in. Each sets keys of [library.estimates].
#pragma once

#include <span>
#include <string_view>

#include "settings/presets.h"

namespace podsim {

/// The tables that `library.estimates.rules` can name, in order of name.
std::span<const Preset> estimate_tables();

/// Returns the text of common.toml, over which each of those tables is laid.
std::string_view common_estimate_table();

}  // namespace podsim
