// Writes tables for programs, at full precision.
#pragma once

#include <optional>
#include <ostream>
#include <span>

#include "core/table.h"

namespace podsim {

/// Writes {"podsim_version": ..., "results": [ROW, ...]}, with null for an undefined number. The keys "warnings" and
/// "failure" follow only if there is something to say.
void write_json(std::ostream& out, const Table& table, std::span<const std::string> warnings = {},
                const std::optional<std::string>& failure = {});

/// Writes RFC 4180 with LF line ends. Text that a spreadsheet would run as a formula gets an apostrophe in front.
void write_csv(std::ostream& out, const Table& table);

/// Returns the text in quotes, with JSON's escapes.
std::string json_string(std::string_view text);

}  // namespace podsim
