// Reads GraphML with the attributes that graph_export.h writes.
#pragma once

#include <string>
#include <string_view>

#include "topology/imported/imported_graph.h"

namespace podsim {

/// Parses UTF-8 text from the file called `name`. Throws an InputError that names the line at fault.
ImportedGraph parse_graphml(std::string_view text, const std::string& name);

}  // namespace podsim
