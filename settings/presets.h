// The files of configs/ that are compiled in, so that the executable needs none beside it.
#pragma once

#include <span>
#include <string_view>

namespace podsim {

/// A file of configs/systems, configs/networks or configs/frameworks.
struct Preset {
  std::string_view name;  // the file's stem
  std::string_view toml;  // the file's text
};

/// The systems, in order of name.
std::span<const Preset> presets();

/// The values of the key `network`, in order of name.
std::span<const Preset> network_profiles();

/// The training frameworks, in order of name.
std::span<const Preset> framework_profiles();

/// Returns the text of configs/models.csv, which lists the built-in models.
std::string_view model_table();

}  // namespace podsim
