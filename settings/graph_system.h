// A system whose `graph` key gives its wiring. Of the networks' keys it takes only those that a graph leaves open.
#pragma once

#include <string>
#include <string_view>

#include "settings/point.h"
#include "topology/imported/imported_graph.h"

namespace podsim {

/// Null if the system has generators instead.
const ImportedGraph* graph_in(const Point& point);

Hardware read_graph_hardware(const Point& point);

/// Whether a key means anything beside this graph.
bool applies_to_graph(std::string_view key, const ImportedGraph& graph);

/// The same text for two graphs only if they give the same rows.
std::string spell_out(const ImportedGraph& graph);

}  // namespace podsim
