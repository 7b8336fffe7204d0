// Infers what ran, where a log does not say. busbw / algbw is 2(n-1)/n for all-reduce; (n-1)/n for all-gather,
// reduce-scatter and all-to-all; and 1 for the rest (nccl-tests, doc/PERFORMANCE.md).
#pragma once

#include <string>

#include "settings/point.h"
#include "studies/calibration/nccl_log.h"

namespace podsim {

/// Returns the name of the run's collective, which may be one that podsim lacks. Throws an InputError that asks for
/// --collective if the log does not show it.
std::string infer_collective(const NcclRun& run);

/// Returns the keys for the ranks, their groups and how many share a domain of `system`, unless `flags` gives them.
/// Throws an InputError that asks for --ranks if the log does not show them.
Settings infer_layout(const NcclRun& run, std::string_view collective, const Point& system, const Point& flags);

}  // namespace podsim
