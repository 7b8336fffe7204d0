// The columns that every row of results has, and those of `podsim topology`. docs/results.md describes them.
#pragma once

#include <vector>

#include "core/table.h"
#include "sweep/point_run.h"
#include "sweep/sweep.h"
#include "topology/bill.h"
#include "topology/survey.h"

namespace podsim {

/// Adds a column for each swept key of the system that `row` lacks. Quantities stay as they were written, since a
/// key's name does not carry its unit.
void add_swept_keys(const Sweep& sweep, const Point& point, std::vector<Field>& row);

/// Returns the columns and values of the `index`-th row that a point gave.
std::vector<Field> result_row(const Sweep& sweep, const Point& point, const Blueprint& blueprint, const Bill& bill,
                              const Workload& workload, std::size_t index, const RowRun& run);

/// Returns the columns and values that describe one fabric.
std::vector<Field> survey_row(const Sweep& sweep, std::size_t row, const Blueprint& blueprint, const Survey& survey,
                              const Bill& bill);

/// Returns a row for each tier of the scale-out network, then their sum, and then the scale-up network if there is one.
Table bill_table(const Bill& bill);

/// If the sweep has the key `compute`, compares each row with the one of fewest ranks that is otherwise the same.
void fill_scaling_efficiency(const Sweep& sweep, Table& results);

}  // namespace podsim
