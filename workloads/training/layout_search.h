// Ranks the ways to lay a model out on a system, for `--layout`. docs/layouts.md describes the stages of the search.
#pragma once

#include <vector>

#include "core/progress.h"
#include "settings/system.h"
#include "workloads/training/step.h"

namespace podsim::training {

/// The contents of the key `layout` in a layout that was found: its simulated step, without a program or stages. A row
/// that needs no detail need not simulate it again.
struct FoundStep : SettingContents {
  std::uint64_t seed = 0;
  StepRun run;
};

/// Returns the fastest layouts that fit in memory, fastest first. Each is the keys to lay over the point, without those
/// that the point gives. Throws an InputError if no layout fits.
std::vector<Settings> fastest_layouts(const Point& point, const System& system, const Progress& progress);

}  // namespace podsim::training
