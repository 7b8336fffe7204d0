// A system whose `graph` key gives its wiring. Of the networks' keys it takes only those that a graph leaves open.
#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "settings/point.h"
#include "topology/imported/imported_graph.h"

namespace podsim {

/// Returns the `graph` key for a file with this text. A small file's text becomes the key's value, so that a stored
/// scenario needs no file.
Setting graph_setting(std::string text, const std::filesystem::path& path);

/// Parses the graph of a `graph` key. A value of several lines is the graph itself, and any other a path from `folder`.
void read_graph(Setting& setting, const std::filesystem::path& folder);

/// Returns the point's graph, or null if its system has generators instead.
std::shared_ptr<const ImportedGraph> graph_in(const Point& point);

bool has_links_in(const ImportedGraph& graph, Tier tier);

/// The point must have a graph.
Hardware read_graph_hardware(const Point& point);

}  // namespace podsim
