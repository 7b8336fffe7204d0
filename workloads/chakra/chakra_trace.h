#pragma once

#include "workloads/chakra/chakra_files.h"
#include "workloads/chakra/trace.h"

namespace podsim::chakra {

/// With its ranks matched, so that it is known to finish. Throws an InputError that names the file, rank and node.
Trace read_chakra_trace(const ChakraFiles& files);

}  // namespace podsim::chakra
