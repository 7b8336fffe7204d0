// The keys of a direct-connect network, and the files of circuits that `scale_out.circuits` names.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "settings/point.h"
#include "topology/blueprint.h"

namespace podsim {

/// Parses each file that `scale_out.circuits` names, from `folder`. A file's text replaces its path, so that a stored
/// scenario needs no file. A value of several lines is such a text.
void read_circuit_files(Settings& settings, const std::filesystem::path& folder);

/// Returns "even", "engineered", or the name by which the point's file of circuits was given.
std::string circuits_name(const Point& point);

/// Reads the keys of the blocks, and resets what only a Clos has.
void read_direct_connect(const Point& point, ScaleOut& network);

/// Returns a warning if the point's file of circuits was made for other ports or optical switches than the fabric has.
std::vector<std::string> circuit_file_warnings(const Point& point, const Blueprint& blueprint);

}  // namespace podsim
