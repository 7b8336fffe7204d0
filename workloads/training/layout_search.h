// Ranks the ways to lay a model out on a fabric. docs/training.md says which are tried.
#pragma once

#include <vector>

#include "core/progress.h"
#include "settings/system.h"
#include "topology/fabric.h"

namespace podsim {

/// The fastest that fit in memory, fastest first, each as the keys to lay over the point. Those that the point gives
/// are left out. Throws an InputError if none fits.
std::vector<Settings> fastest_layouts(const Point& point, const System& system, const Fabric& fabric,
                                      const Progress& progress);

}  // namespace podsim
