#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "settings/point.h"
#include "topology/link.h"

namespace podsim {

/// A placement file is turned into this prefix and its chips, so that a stored scenario needs no file.
inline constexpr std::string_view listed_placement = "chips:";

/// By rank, its chip. Empty if rank r runs on chip r.
std::vector<Chip> read_placement(const Point& point, std::uint32_t ranks);

/// "packed", "random" or "listed".
std::string_view placement_name(const Point& point);

}  // namespace podsim
