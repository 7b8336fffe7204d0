// What ran, where a log does not say. busbw / algbw is 2(n-1)/n for all-reduce; (n-1)/n for all-gather, reduce-scatter
// and all-to-all; and 1 for the rest (nccl-tests, doc/PERFORMANCE.md).
#pragma once

#include <string>

#include "settings/point.h"
#include "studies/calibration/nccl_log.h"

namespace podsim {

/// Its name, which may be one that podsim lacks. Throws an InputError that asks for --collective.
std::string infer_collective(const NcclRun& run);

/// The ranks, their groups and how many share a domain of `system`, unless `flags` gives them. Throws an InputError
/// that asks for --ranks.
Settings infer_layout(const NcclRun& run, std::string_view collective, const Point& system, const Point& flags);

}  // namespace podsim
