// Reads and writes settings as TOML, the format of system files, study files and stored scenarios.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "settings/entries.h"
#include "settings/key.h"

namespace podsim {

inline constexpr std::uint64_t toml_format_version = 1;

/// Checks every key and value against `keys`. `source` names the text in messages. The text may have [[mix]] or
/// [[phase]] tables only if there are `ocs_tables` to fill.
Settings parse_toml(std::string_view text, std::string_view source, const KeyTable& keys,
                    OcsTables* ocs_tables = nullptr);

/// Returns text that `parse_toml` reads back as the same settings.
std::string format_toml(const Settings& settings, const KeyTable& keys);

}  // namespace podsim
