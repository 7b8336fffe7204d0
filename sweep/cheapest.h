// Answers "which is the cheapest network within some margin of the fastest?" from a table of results.
#pragma once

#include <cstddef>
#include <vector>

#include "core/table.h"

namespace podsim {

struct CheapestRows {
  std::vector<std::size_t> rows;  // group by group, and within a group the cheapest first, and then the fastest
  std::size_t groups = 0;         // of rows that do the same work, and so were compared with each other
};

/// Picks the rows that take at most 1 + `margin` times as long as the fastest that does the same work. A row that
/// failed is left out, and so is one that does not fit in memory, unless none of its group does. Throws an InputError
/// if the table has no costs.
CheapestRows cheapest_within(const Table& results, double margin);

/// Returns those rows of the table, in that order.
Table only_rows(const Table& table, const std::vector<std::size_t>& rows);

}  // namespace podsim
