// Reads the link lists of ns-3 front ends, with the header of HPCC and ASTRA-sim or that of SimAI.
#pragma once

#include <string>
#include <string_view>

#include "topology/imported/imported_graph.h"

namespace podsim {

/// Parses the text of the file called `name`. Throws an InputError that names the line at fault.
ImportedGraph parse_link_list(std::string_view text, const std::string& name);

}  // namespace podsim
