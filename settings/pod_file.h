// Pod files: JSON that holds a system and the state of its pod. docs/ocs.md gives the format.
#pragma once

#include <filesystem>
#include <ostream>

#include "settings/settings.h"
#include "topology/ocs/planner.h"

namespace podsim {

struct PodFile {
  Settings system;
  PodState state;
};

/// `overrides` are laid over the file's system. Throws an InputError, naming the entry, unless the state is possible.
PodFile read_pod_file(const std::filesystem::path& path, const Settings& overrides);

/// A system that is not just a preset is stored whole, so the file needs no other.
void write_pod_file(std::ostream& out, const Settings& system, const Plan& plan);

}  // namespace podsim
