// The columns of result rows. docs/results.md describes them.
#pragma once

#include <string>
#include <vector>

#include "core/table.h"
#include "settings/settings.h"
#include "sweep/row.h"
#include "sweep/sweep.h"
#include "topology/survey.h"

namespace podsim {

/// Quantities stay as they were written, since a key's name does not carry its unit.
void add_swept_keys(const Sweep& sweep, const Point& point, std::vector<Field>& row);

/// Text that is the same for rows that differ only in the keys left out.
std::string series_of(const Point& point, const Names& left_out);

std::vector<Field> result_row(const Sweep& sweep, std::size_t row, const Blueprint& blueprint, const RowResult& result);
std::vector<Field> survey_row(const Sweep& sweep, std::size_t row, const Blueprint& blueprint, const Survey& survey);

/// Compares each row that has a compute time with the one of fewest ranks that is otherwise the same.
void fill_scaling_efficiency(const Sweep& sweep, Table& results);

/// Everything that decided a row, defaults and choices included, so that it runs again to the same time.
Settings resolved_scenario(const Sweep& sweep, const Table& results, std::size_t row);

}  // namespace podsim
