#pragma once

#include <span>
#include <string_view>

namespace podsim {

/// A file of configs/systems, as compiled in.
struct Preset {
  std::string_view name;
  std::string_view toml;
};

std::span<const Preset> presets();

/// configs/models.csv, as compiled in.
std::string_view model_table();

}  // namespace podsim
