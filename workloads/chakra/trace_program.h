// A trace as a Program. With each resource's order fixed, a node need only follow the last node that it waits for in
// each resource, and compute that nothing else waits for joins the next. So the program follows the communication, not
// the dependencies. A repeated trace is held once, with every chip in each of its delays.
#pragma once

#include <functional>
#include <vector>

#include "collectives/program.h"
#include "workloads/chakra/trace.h"

namespace podsim::chakra {

/// What a collective or a send runs as.
struct Exchange {
  Program program;
  Time alone;
};

struct Staging {
  /// By rank of the trace, a delay of the chips that run it.
  std::vector<Stage> delays;

  /// Of a host or compute node.
  std::function<Time(NodeIndex)> duration_of;

  /// Of a send, or of a collective by its first member's node. It stays valid until the next call.
  std::function<const Exchange&(NodeIndex)> exchange_of;
};

/// Consecutive stages, and the event that they run, or the first of those.
struct EventStages {
  NodeIndex event;
  StageId first;
  StageId end;
};

struct TraceProgram {
  Program program;
  std::vector<EventStages> event_stages;  // in the order of their starts
};

/// Throws an InputError past a limit.
TraceProgram program_of(const Trace& trace, const Staging& staging);

}  // namespace podsim::chakra
