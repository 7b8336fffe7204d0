// What a training step adds to a row of results. docs/training.md describes the columns.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/table.h"
#include "sweep/row.h"
#include "sweep/sweep.h"

namespace podsim {

/// Turns an ordinary row into a training step's.
void add_training_columns(const Point& point, const Blueprint& blueprint, const RowResult& result,
                          std::vector<Field>& row);

/// Compares each row's tokens a second and chip with those of the fewest ranks that are otherwise the same.
void fill_training_efficiency(const Sweep& sweep, Table& results);

/// The part of a step that has no stages.
struct Extrapolated {
  std::string micro_batches;  // "993 of 1,001 micro-batches"
  double start_s = 0;         // when the simulated stages have ended
};

/// Nothing if the result is no training step, or was simulated whole.
std::optional<Extrapolated> extrapolated_part(const RowResult& result);

/// A warning if any layout overflows memory, or else nothing.
std::string overflow_warning(const Sweep& sweep, const Table& results);

}  // namespace podsim
