// Pod files: JSON that holds a system and the state of its pod. docs/ocs.md gives the format.
#pragma once

#include <filesystem>
#include <ostream>

#include "settings/key.h"
#include "settings/settings.h"
#include "topology/ocs/planner.h"

namespace podsim {

/// What a pod file holds.
struct PodFile {
  Settings system;
  PodState state;  // its slices, circuits and outages
};

/// Reads a pod file, and lays `overrides` over its system. Throws an InputError, naming the entry, unless the state is
/// possible on that system.
PodFile read_pod_file(const std::filesystem::path& path, const Settings& overrides, const KeyTable& keys);

/// Writes the pod as `plan` leaves it. A system that is not just a preset is stored whole, so the file needs no other.
void write_pod_file(std::ostream& out, const Settings& system, const Plan& plan);

}  // namespace podsim
