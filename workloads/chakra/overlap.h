// Where the time of a replayed trace went, on the rank that computes the most.
#pragma once

#include <span>

#include "core/table.h"
#include "engine/outcome.h"
#include "workloads/chakra/trace_program.h"

namespace podsim::chakra {

/// The first three add up to the whole run.
struct Overlap {
  double compute_s = undefined;
  double host_s = undefined;     // in which its host works and it does not compute
  double exposed_s = undefined;  // the rest: it waits for its own communication, or for other ranks
  double hidden_s = undefined;   // of the first two, in which its communication is under way
};

Overlap overlap_of(const Trace& trace, const Program& program, std::span<const EventStages> event_stages,
                   const Outcome& outcome);

}  // namespace podsim::chakra
