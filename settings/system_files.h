// Finds presets and system files, and follows `extends`. The functions take the table of all keys, so that a key which
// belongs in a study file is reported as misplaced rather than unknown.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "settings/key.h"
#include "settings/presets.h"
#include "settings/settings.h"

namespace podsim {

/// Finds a preset by its name or an alias. Throws an InputError with the nearest match.
const Preset& find_preset(std::string_view name);

/// Reads one file, in TOML or a graph, without what it extends.
Settings read_system_file(const std::filesystem::path& path, const KeyTable& keys);

/// Loads a preset by name, or a system file by its path from `folder`, with all that it extends. `origin` says who
/// asked for it, in case it cannot be found.
Settings load_system(std::string name, std::filesystem::path folder, std::string origin, const KeyTable& keys);

/// Removes and returns the setting that names the systems a file builds on, which is `extends` or `system`.
std::optional<Setting> take_base(Settings& settings);

/// Sets the key `name` to the file's stem, unless it is set already.
void name_after_file(const std::filesystem::path& path, Settings& settings);

/// Throws an InputError if a system has a key that belongs in a study file.
void refuse_run_keys(const Settings& system);

}  // namespace podsim
