// Loads a study: lays a study file and the flags over each system, or each slice of a pod, that they name. The command
// line and the C++ library both come through here.
#pragma once

#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

#include "settings/entries.h"
#include "settings/settings.h"

namespace podsim {

struct Study {
  std::vector<Settings>
      systems;  // once for each network, each with all the study's other keys laid over it, and its files read
  OcsTables ocs_tables;
};

/// Loads the study of a file, or of the flags alone. Flags override the file, whose paths are relative to its folder.
Study load_study(const std::optional<std::filesystem::path>& file, Settings flags);

/// Loads the text of a study file, whose paths are relative to the working directory. Each override replaces just that
/// key of the text, so unlike `--system`, an override of `system` keeps the text's own hardware keys and name.
Study load_study_text(std::string_view text, Settings overrides);

/// Each throws an InputError if the study has such tables, for a command that would pass over them in silence.
void refuse_mix(const Study& study);
void refuse_phases(const Study& study);

}  // namespace podsim
