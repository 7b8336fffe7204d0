// A graph in any of its formats, which are told apart by content.
#pragma once

#include <string>
#include <string_view>

#include "topology/imported/imported_graph.h"

namespace podsim {

/// Whether the text begins as a graph does, and as no system file can.
bool is_graph(std::string_view text);

/// A link list, GraphML or JSON. Throws an InputError that begins with `name`.
ImportedGraph parse_graph(std::string_view text, const std::string& name);

}  // namespace podsim
