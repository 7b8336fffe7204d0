#pragma once

#include <ostream>

#include "core/table.h"
#include "sweep/explanation.h"
#include "workloads/chakra/replay_results.h"

namespace podsim {

/// For people: only the columns that matter, in readable units. In results, what all rows share goes in a heading.
void write_terminal_table(std::ostream& out, const Table& table);

void write_explanation(std::ostream& out, const Table& results, std::size_t row, const Explanation& explanation);

void write_inventory(std::ostream& out, const Inventory& inventory);

}  // namespace podsim
