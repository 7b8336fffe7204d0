// Writes the system file that `podsim calibrate -o` makes.
#pragma once

#include <filesystem>
#include <string>

#include "studies/calibration/measurement_loader.h"

namespace podsim {

/// Returns the text of a system file at `path` that extends `base`. `overrides` holds the flags and the keys of any
/// network profile. A fitted value replaces an override of the same key.
std::string format_fitted_system(const std::filesystem::path& path, const SystemSource& base, const Settings& overrides,
                                 const Settings& fitted);

}  // namespace podsim
