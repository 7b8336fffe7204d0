#include "topology/imported/imported_graph.h"

#include <fmt/format.h>

namespace podsim {

std::string ImportedGraph::node_name(Node node) const {
  auto role = roles.begin();
  for (; node >= role->count; ++role) node -= role->count;
  return fmt::format("{}{}", role->name, node);
}

}  // namespace podsim
