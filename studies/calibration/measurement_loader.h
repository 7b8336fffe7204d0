// Turns logs and tables into series of measurements, each with its system and with the flags laid over it.
#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "studies/calibration/measurements.h"

namespace podsim {

/// A system that was measured, and the files that describe it.
struct SystemSource {
  std::string name;
  std::vector<std::filesystem::path> files;  // its own file and those that it extends; none for a preset

  bool operator==(const SystemSource&) const = default;
};

struct Measurements {
  std::vector<Series> series;         // at least one, each in order of size
  std::vector<SystemSource> systems;  // each system of the series, once
};

/// Throws an InputError if a file cannot be read, or if no measurement is left.
Measurements load_measurements(std::span<const std::string> files, const Settings& flags,
                               const std::function<void(const std::string&)>& warn);

}  // namespace podsim
