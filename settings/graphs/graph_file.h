// A graph in any of its formats, which are told apart by content, and the `graph` key that holds one.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "settings/settings.h"
#include "topology/imported/imported_graph.h"

namespace podsim {

/// Whether the text begins as a graph does, and as no system file can.
bool is_graph(std::string_view text);

/// A link list, GraphML or JSON. Throws an InputError that begins with `name`.
ImportedGraph parse_graph(std::string_view text, const std::string& name);

/// The `graph` key for a file with this text. A small file's text is its value, so that a stored scenario needs no
/// file.
Setting graph_setting(std::string text, const std::filesystem::path& path);

/// A value of several lines is the graph itself, and any other a path from `folder`.
void read_graph(Setting& setting, const std::filesystem::path& folder);

}  // namespace podsim
