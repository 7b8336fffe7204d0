// Prints tables for people: only the columns that matter, aligned, and in readable units.
#pragma once

#include <cstddef>
#include <ostream>
#include <string_view>

#include "core/table.h"
#include "sweep/explanation.h"
#include "workloads/workload_kind.h"

namespace podsim {

/// In a table of results, the inputs that all rows share go in a heading, and the kind of workload picks the columns.
/// `with_costs` adds those of the network's bill to them.
void write_terminal_table(std::ostream& out, const Table& table, bool with_costs = false);

/// Returns what a heading says of rows with this evidence, which is nothing if they are measured or textbook.
std::string_view doubt_of(std::string_view evidence);

/// Prints where the time of one row of `results` went.
void write_explanation(std::ostream& out, const Table& results, std::size_t row, const Explanation& explanation);

void write_inventory(std::ostream& out, const Inventory& inventory);

}  // namespace podsim
