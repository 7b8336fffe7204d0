// The key `placement`, which says on which chip each rank runs.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "settings/point.h"
#include "topology/link.h"

namespace podsim {

/// A placement file is turned into this prefix and its chips, so that a stored scenario needs no file.
inline constexpr std::string_view listed_placement = "chips:";

/// Returns each rank's chip, or an empty list if rank r runs on chip r. Throws an InputError if a listed placement does
/// not use each chip once.
std::vector<Chip> read_placement(const Point& point, std::uint32_t ranks);

/// Returns "packed", "random" or "listed", for the column `placement`.
std::string_view placement_name(const Point& point);

}  // namespace podsim
