// The notes under a table of results that say what to try next.
#pragma once

#include <ostream>

#include "core/table.h"

namespace podsim {

/// Writes a line for each kind of advice that some row calls for.
void write_advice(std::ostream& out, const Table& results);

}  // namespace podsim
