// The links of a graph whose loss would part it, by Tarjan's depth-first search. The cost is linear.
#pragma once

#include <cstdint>
#include <vector>

#include "topology/imported/imported_graph.h"

namespace podsim {

struct Bridge {
  std::size_t link = 0;
  std::vector<bool> behind;  // by chip
};

/// Of those with several chips on each side, the `most` with the most pairs of chips for their rate. The draft's chips
/// come first.
std::vector<Bridge> tightest_bridges(const GraphDraft& draft, const std::vector<std::uint32_t>& widths,
                                     std::uint32_t chips, std::size_t most);

}  // namespace podsim
