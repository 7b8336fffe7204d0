// Tables for programs, at full precision.
#pragma once

#include <ostream>

#include "core/table.h"

namespace podsim {

/// {"podsim_version": ..., "results": [ROW, ...]}, with null for an undefined number.
void write_json(std::ostream& out, const Table& table);

/// RFC 4180 with LF line ends. Text that a spreadsheet would run as a formula gets an apostrophe in front.
void write_csv(std::ostream& out, const Table& table);

/// In quotes, with JSON's escapes.
std::string json_string(std::string_view text);

}  // namespace podsim
