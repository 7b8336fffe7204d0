// From logs and tables to series, each with its system and with the flags laid over it.
#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "studies/calibration/measurements.h"

namespace podsim {

/// A preset's name, or a system file's path.
struct SystemSource {
  std::string name;
  std::vector<std::filesystem::path> files;  // its own and those that it extends; none for a preset

  bool operator==(const SystemSource&) const = default;
};

struct Measurements {
  std::vector<Series> series;  // at least one, each in order of size
  std::vector<SystemSource> systems;
};

Measurements load_measurements(std::span<const std::string> files, const Settings& flags,
                               const std::function<void(const std::string&)>& warn);

}  // namespace podsim
