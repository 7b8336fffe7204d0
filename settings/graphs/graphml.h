// GraphML with the attributes that graph_export.h writes.
#pragma once

#include <string>
#include <string_view>

#include "topology/imported/imported_graph.h"

namespace podsim {

/// The text is UTF-8. Throws an InputError that names the line.
ImportedGraph parse_graphml(std::string_view text, const std::string& name);

}  // namespace podsim
