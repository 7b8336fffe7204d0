// Finds presets and system files, and follows `extends`.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "settings/presets.h"
#include "settings/settings.h"

namespace podsim {

/// Throws an InputError with the nearest match.
const Preset& find_preset(std::string_view name);

/// One file, in TOML or a graph, without what it extends.
Settings read_system_file(const std::filesystem::path& path);

/// A preset by name, or a system file by its path from `folder`. `origin` says who asked, in case it cannot be found.
Settings load_system(std::string name, std::filesystem::path folder, std::string origin);

/// Removes and returns the systems that a file builds on, under either of the key's two names.
std::optional<Setting> take_base(Settings& settings);

/// Unless it already has a name.
void name_after_file(const std::filesystem::path& path, Settings& settings);

void refuse_run_keys(const Settings& system);

}  // namespace podsim
