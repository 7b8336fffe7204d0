// A row's scenario: the study file, stored beside its results, that runs the row again to the same time.
#pragma once

#include <cstddef>
#include <string>

#include "core/table.h"
#include "sweep/sweep.h"

namespace podsim {

/// Returns, as TOML, everything that decided a row, defaults and choices included.
std::string scenario_of(const Sweep& sweep, const Table& results, std::size_t row);

}  // namespace podsim
