// Models, from a Hugging Face config.json or from the table configs/models.csv, whose columns are that file's keys.
#pragma once

#include <filesystem>

#include "settings/settings.h"

namespace podsim {

/// Reads the model that the setting names or spells out as JSON. Its value becomes the JSON of the keys that were read,
/// so that a stored scenario needs no file.
void read_model(Setting& setting, const std::filesystem::path& folder);

}  // namespace podsim
