// What the replays of files with a fixed number of ranks have in common.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "settings/point.h"

namespace podsim {

/// Throws an InputError if the file has more ranks than the fabric has chips.
void require_ranks(const Point& point, std::string_view file, std::uint32_t ranks, std::uint32_t chips);

/// Adds a warning if the file has fewer ranks than the fabric has chips.
void warn_of_idle_chips(std::uint32_t ranks, std::uint32_t chips, std::vector<std::string>& warnings);

/// Returns the warnings, each with the file's name in front.
std::vector<std::string> about_file(std::string_view file, std::vector<std::string> warnings);

/// Returns "1 rank" or "9,216 ranks".
std::string counted(std::uint64_t count, std::string_view thing);

}  // namespace podsim
