// Where and how an exported algorithm is to run, which decides how it is cut and ordered.
#pragma once

#include <cstddef>
#include <vector>

#include "collectives/library_parameters.h"
#include "engine/run_context.h"
#include "topology/fabric.h"
#include "workloads/run_settings.h"

namespace podsim::msccl {

struct FitRequest {
  const Fabric& fabric;
  const LibraryParameters& library;
  const RunSettings& settings;
  std::vector<Chip> chips;  // by rank
  Bytes size;
  std::size_t protocol = 0;  // an index into protocol_kinds, of LL, LL128 or Simple
  double wanted_s = 0;       // the search ends once a replay is about this fast
  RunContext context;        // for the search's own runs
};

}  // namespace podsim::msccl
