// Turns a trace into a Program. Once the list schedule has fixed each resource's order, a node need only follow its
// last dependency on each resource, and a chain of compute nodes that nothing else waits for becomes one delay. The
// program's size therefore grows with the communication, not with the dependencies. A repeated trace is held once, with
// every chip in each of its delays.
#pragma once

#include <functional>
#include <vector>

#include "collectives/program.h"
#include "workloads/chakra/trace.h"

namespace podsim::chakra {

/// The program that runs a collective or a send.
struct Communication {
  Program program;
  Time alone;  // its time on an otherwise idle fabric
};

/// What the caller supplies to turn nodes into stages: the chips, the compute times and the communication programs.
struct StageSources {
  /// For each rank of the trace, a delay on the chips that run it.
  std::vector<Stage> delays;

  /// Returns the duration of a host or compute node.
  std::function<Time(NodeIndex)> duration_of;

  /// Returns the program of a send, or of a collective named by its first member's node. The reference stays valid
  /// until the next call.
  std::function<const Communication&(NodeIndex)> communication_of;
};

/// The stages from `first` up to but excluding `end`, which run `event`. Where a chain of nodes was merged into one
/// delay, `event` is the first of them.
struct EventStages {
  NodeIndex event;
  StageId first;
  StageId end;
};

/// A trace's program, and which of its stages run which event.
struct TraceProgram {
  Program program;
  std::vector<EventStages> event_stages;  // in the order in which the events start
};

/// Builds the program that replays `trace`. Throws an InputError if it is past the limit on stages.
TraceProgram program_of(const Trace& trace, const StageSources& sources);

}  // namespace podsim::chakra
