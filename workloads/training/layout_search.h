// Ranks the ways to lay a model out on a system, for `--layout`. docs/layouts.md describes the stages of the search.
#pragma once

#include <vector>

#include "core/progress.h"
#include "settings/system.h"

namespace podsim::training {

/// Returns the fastest layouts that fit in memory, fastest first. Each is the keys to lay over the point, without those
/// that the point gives. Throws an InputError if no layout fits.
std::vector<Settings> fastest_layouts(const Point& point, const System& system, const Progress& progress);

}  // namespace podsim::training
