// Slurm's host lists, such as "gpu[001-016,020],login1".
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace podsim {

inline constexpr std::uint64_t most_host_names = 1U << 21;

/// Returns the names in order. Of several brackets in one name, the last varies fastest, and a range is as wide as its
/// first number. Throws an InputError if the list is malformed or too long, before any name is made.
std::vector<std::string> expand_hostlist(std::string_view list);

}  // namespace podsim
