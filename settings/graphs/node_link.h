// Reads a graph in JSON, as lists of nodes and links with the attributes that graph_export.h writes.
#pragma once

#include <string>
#include <string_view>

#include "topology/imported/imported_graph.h"

namespace podsim {

/// Parses the text of the file called `name`. Throws an InputError that names the node or link at fault by its index.
ImportedGraph parse_node_link(std::string_view text, const std::string& name);

}  // namespace podsim
