// Finds the unit of size that a table's title, comment or corner names, as in "Sizes in MB".
#pragma once

#include <string_view>

namespace podsim {

/// Returns the bytes in the first unit that `label` names, or 0. A title may mention a size for other reasons, so the
/// "GB" of "H100 80 GB" does not count.
double size_unit_in(std::string_view label);

}  // namespace podsim
