// The files of configs/ that are compiled in, so that the executable needs none beside it.
#pragma once

#include <span>
#include <string_view>

namespace podsim {

/// A system file of configs/systems.
struct Preset {
  std::string_view name;  // the file's stem
  std::string_view toml;  // the file's text
};

/// In order of name.
std::span<const Preset> presets();

/// Returns the text of configs/models.csv, which lists the built-in models.
std::string_view model_table();

}  // namespace podsim
