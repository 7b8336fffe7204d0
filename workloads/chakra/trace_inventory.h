// The summary of a trace that `podsim replay` prints before it runs.
#pragma once

#include "workloads/chakra/trace.h"
#include "workloads/workload_kind.h"

namespace podsim::chakra {

/// Returns the trace's counts, bytes and recorded times, by kind of node and by collective.
Inventory inventory_of(const Trace& trace);

}  // namespace podsim::chakra
