// Finds presets and files, follows `extends`, and lays a study file and flags over each system.
#pragma once

#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

#include "core/settings.h"
#include "io/presets.h"

namespace podsim {

/// Throws an InputError with the nearest match.
const Preset& find_preset(std::string_view name);

/// A preset by name, or a system file by path.
Settings load_system(std::string_view name_or_path);

/// The settings of each system that the flags, or else the study file, name.
std::vector<Settings> load_study(const std::optional<std::filesystem::path>& file, const Settings& flags);

}  // namespace podsim
