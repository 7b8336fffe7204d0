#pragma once

#include <ostream>

#include "core/table.h"

namespace podsim {

/// For people: only the columns that matter, in readable units. In results, what all rows share goes in a heading.
void write_terminal_table(std::ostream& out, const Table& table);

}  // namespace podsim
