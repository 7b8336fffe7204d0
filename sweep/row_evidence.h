// The column `evidence`, which says how far a row can be trusted.
#pragma once

#include <string_view>
#include <vector>

#include "core/table.h"
#include "settings/point.h"

namespace podsim {

/// Returns the evidence for the row whose other columns are `fields`. A row is measured only if it is a plain run on a
/// healthy fabric, inside what its system was compared with.
std::string_view evidence_of_row(const Point& point, const std::vector<Field>& fields);

}  // namespace podsim
