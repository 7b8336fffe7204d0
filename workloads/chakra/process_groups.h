// Parses the two ways in which a Chakra trace says which ranks form a process group.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace podsim::chakra {

/// The sorted ranks of each process group, by the group's name. An empty list means all ranks.
using GroupRanks = std::map<std::string, std::vector<std::uint32_t>>;

/// Parses a JSON file that comes with a trace, such as {"1": [0, 1], "2": [2, 3]}.
GroupRanks parse_group_file(std::string_view text);

/// Parses the input values of PyTorch's process_group:init node. Group 0 is filled with all ranks, if the node says how
/// many there are.
GroupRanks parse_group_node(std::string_view values);

}  // namespace podsim::chakra
