// The bridges of an imported graph that are most likely to be its bottleneck. A bridge is a link whose loss would split
// the graph in two.
#pragma once

#include <cstdint>
#include <vector>

#include "topology/imported/imported_graph.h"

namespace podsim {

struct TightBridge {
  std::size_t link = 0;      // an index of the draft's links
  std::vector<bool> behind;  // for each chip, whether the bridge lies between it and chip 0
};

/// Returns up to `most` of the bridges with several chips on each side: those that join the most pairs of chips for
/// their rate. The draft's first `chips` nodes are its chips, and `widths` holds the cables of each link.
std::vector<TightBridge> tightest_bridges(const GraphDraft& draft, const std::vector<std::uint32_t>& widths,
                                          std::uint32_t chips, std::size_t most);

}  // namespace podsim
