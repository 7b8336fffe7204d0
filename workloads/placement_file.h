// Reads placement files. A file has one line for each rank: its chip, or the rank and its chip.
#pragma once

#include <filesystem>

#include "settings/settings.h"

namespace podsim {

/// Replaces each value that is a file's path, from `folder`, with the chips that it lists.
void resolve_placement(Setting& placement, const std::filesystem::path& folder);

}  // namespace podsim
