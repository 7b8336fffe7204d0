// Writes a fabric as an undirected graph with one edge for each cable. docs/results.md describes the attributes.
#pragma once

#include <filesystem>
#include <ostream>

#include "topology/fabric.h"

namespace podsim {

/// Writes a fabric in one file format.
using GraphWriter = void (*)(std::ostream& out, const Fabric& fabric);

/// Returns the writer for the path's extension: .graphml, .dot or .json. Throws an InputError for any other.
GraphWriter graph_writer_for(const std::filesystem::path& path);

}  // namespace podsim
