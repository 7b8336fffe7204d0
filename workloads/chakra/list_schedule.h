// List scheduling, which decides the order in which a trace's ranks start their nodes.
//
// A rank has three resources: its host, its accelerator, and its network, which runs collectives and sends. Each
// resource runs one node at a time, taking the ready node of lowest id. Receives need no resource. A collective takes
// its members' resources only when all are ready and free, so the resources add no deadlock. The engines run a fixed
// graph, so the order is settled here beforehand, with each collective or message taking the time that it would take
// alone.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "workloads/chakra/trace.h"

namespace podsim::chakra {

/// The parts of a rank that each run one node at a time.
enum class Resource : std::uint8_t { host, compute, network };
inline constexpr std::uint32_t resources_per_rank = 3;

/// Returns the index, among those of all ranks, of the resource that `node` occupies: rank * resources_per_rank + its
/// Resource. Markers and receives occupy none.
std::optional<std::uint32_t> resource_of(const TraceNode& node);

/// Returns how long an event takes. An event is a node, or a whole collective named by its first member's node.
using EventDuration = std::function<Time(NodeIndex)>;

/// Returns the events of `trace` in the order in which they start.
std::vector<NodeIndex> list_schedule(const Trace& trace, const EventDuration& duration_of);

/// Returns a lower bound on the trace's time in any order: the longest chain of dependencies, or the load of the
/// busiest resource if that is more. `seconds_of` gives each event's time.
double schedule_bound_s(const Trace& trace, const std::function<double(NodeIndex)>& seconds_of);

}  // namespace podsim::chakra
