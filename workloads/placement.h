// The key `placement`, which says on which chip each rank runs.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "settings/point.h"
#include "topology/blueprint.h"
#include "topology/link.h"

namespace podsim {

/// A placement file is turned into this prefix and its chips, so that a stored scenario needs no file.
inline constexpr std::string_view listed_placement = "chips:";

/// Returns the number of ranks. They are the blueprint's chips, unless the job runs on part of a larger fabric.
std::uint32_t ranks_of(const Point& point, const Blueprint& blueprint);

/// Returns each rank's chip, or an empty list if every chip c has the rank c. Throws an InputError if the ranks do not
/// fit, or if a listed placement names a chip twice or one that is not there.
std::vector<Chip> read_placement(const Point& point, const Blueprint& blueprint);

/// Whether the user says which chips the ranks run on, by a placement or by a larger fabric.
bool is_placed_by_user(const Point& point);

/// Returns "packed", "random", "random-domains" or "listed", for the column `placement`.
std::string_view placement_name(const Point& point);

}  // namespace podsim
