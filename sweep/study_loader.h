// Lays a study file and the flags over each system, or each slice of a pod, that they name.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "settings/settings.h"
#include "settings/study_tables.h"

namespace podsim {

struct Study {
  std::vector<Settings> systems;
  StudyTables workload;
};

/// Reads the graph, model, placement, traffic or matrix that the settings name, from `folder`.
void read_named_files(Settings& settings, const std::filesystem::path& folder);

Study load_study(const std::optional<std::filesystem::path>& file, Settings flags);

}  // namespace podsim
