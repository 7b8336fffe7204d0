// The column `caveat`, which says when a row of the flow engine needs a check by the packet engine.
#pragma once

#include <string_view>
#include <vector>

#include "core/table.h"
#include "topology/blueprint.h"

namespace podsim {

inline constexpr std::string_view caveat_pauses = "pauses";

/// Returns the caveat of the row whose other columns are `fields`, or an empty string. It is `caveat_pauses` for an
/// all-to-all whose ECMP collisions queue up enough to pause a switch's ports. Pauses then spread to other flows.
std::string_view caveat_of_row(const Blueprint& blueprint, const std::vector<Field>& fields);

}  // namespace podsim
