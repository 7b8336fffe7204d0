// Reads the files of a Chakra trace into a Trace.
#pragma once

#include "workloads/chakra/chakra_files.h"
#include "workloads/chakra/trace.h"

namespace podsim::chakra {

/// Reads every rank's file and matches the ranks' communication, so the returned trace is known not to deadlock. Throws
/// an InputError that names the file, rank and node.
Trace read_chakra_trace(const ChakraFiles& files);

}  // namespace podsim::chakra
