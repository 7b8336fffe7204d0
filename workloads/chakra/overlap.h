// Splits the time of a replayed trace into compute, host work and exposed communication.
#pragma once

#include <span>

#include "core/table.h"
#include "engine/outcome.h"
#include "workloads/chakra/trace_program.h"

namespace podsim::chakra {

/// The time of the rank that computes the most. The first three members add up to the whole run.
struct Overlap {
  double compute_s = undefined;  // the accelerator computes
  double host_s = undefined;     // the host works and the accelerator does not
  double exposed_s = undefined;  // the rank waits for its own communication, or for other ranks
  double hidden_s = undefined;   // the part of compute_s and host_s in which the rank also communicates
};

/// Measures the overlap in `outcome`, the result of running the trace's `program`.
Overlap overlap_of(const Trace& trace, const Program& program, std::span<const EventStages> event_stages,
                   const Outcome& outcome);

}  // namespace podsim::chakra
