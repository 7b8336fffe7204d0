// Checks a whole sweep before any row runs, so that bad input is refused at once, and estimates its work.
#pragma once

#include <vector>

#include "core/table.h"
#include "sweep/finished_rows.h"
#include "sweep/run_options.h"
#include "sweep/sweep.h"

namespace podsim {

/// Throws an InputError if a fabric or its faults cannot be built, and warns of keys that have no effect.
void check_fabrics(const Sweep& sweep, const RunOptions& options);

/// The same, and also throws an InputError if any point's workload cannot run.
void check_rows(const Sweep& sweep, const RunOptions& options);

/// Returns, by row, the work of each unfinished point at its first row, in packet hops, and zero elsewhere. Throws an
/// InputError if one of several packet runs would pass a limit.
std::vector<double> estimate_work(const Sweep& sweep, const RunOptions& options, const FinishedRows& rows);

/// After the run, warns of each fault that began only after every row had ended.
void warn_of_late_faults(const Sweep& sweep, const Table& results, const RunOptions& options);

}  // namespace podsim
