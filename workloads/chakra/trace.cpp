#include "workloads/chakra/trace.h"

#include <array>

#include <fmt/format.h>

#include "core/names.h"

namespace podsim::chakra {

std::string_view name_of(Operation operation) {
  return std::array{"all-reduce", "reduce",     "all-gather",     "gather", "scatter",
                    "broadcast",  "all-to-all", "reduce-scatter", "barrier"}
      .at(static_cast<std::size_t>(operation));
}

std::string Trace::describe(NodeIndex node) const {
  const TraceNode& one = nodes[node];
  const std::string_view own_name = std::string_view(names).substr(one.name_at, one.name_length);
  return fmt::format("rank {}'s node {}{}", one.rank, one.id,
                     own_name.empty() ? "" : fmt::format(" ({})", quote(own_name)));
}

}  // namespace podsim::chakra
