// Files that name one cable more than once, most often once in each direction.
#pragma once

#include <cstdint>

#include "topology/imported/imported_graph.h"

namespace podsim {

/// What a file's format says of two links between the same nodes.
enum class ParallelLinks : std::uint8_t {
  impossible,  // they are one cable, and the last holds, as in ns-3 and in a simple graph of NetworkX
  declared,    // they are two cables
  unstated,    // they are two cables, unless the file lists every link once in each direction
};

/// Drops the links that repeat a cable, with a warning. Also warns if it is unclear whether some do.
void drop_repeated_links(GraphDraft& draft, ParallelLinks parallel);

}  // namespace podsim
