// Settings to and from TOML.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "settings/settings.h"
#include "settings/study_tables.h"

namespace podsim {

inline constexpr std::uint64_t toml_format_version = 1;

/// Checks every key and value. `source` names the text in messages. Only with a `workload` to fill may it have [[mix]]
/// or [[phase]] tables.
Settings parse_toml(std::string_view text, std::string_view source, StudyTables* workload = nullptr);

std::string format_toml(const Settings& settings);

}  // namespace podsim
