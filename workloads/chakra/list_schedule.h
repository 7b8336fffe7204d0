// The order in which a trace's ranks start their nodes.
//
// A rank has three resources: its host, its compute, and its collectives and sends. Each runs one node at a time, the
// lowest id of those that are ready. Receives need none. A collective takes its members' resources only when all are
// ready and free, so the resources add no deadlock. The engines run a fixed graph, so the order is settled here, with
// each collective or message taking the time that it would alone.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "workloads/chakra/trace.h"

namespace podsim::chakra {

enum class Resource : std::uint8_t { host, compute, network };
inline constexpr std::uint32_t resources_per_rank = 3;

/// Among those of all ranks.
std::optional<std::uint32_t> resource_of(const TraceNode& node);

/// Of an event: a node, or a collective by its first member's.
using EventDuration = std::function<Time(NodeIndex)>;

/// The events in the order of their starts.
std::vector<NodeIndex> list_schedule(const Trace& trace, const EventDuration& duration_of);

/// The seconds that no order can beat: those of the longest chain of dependencies, or of the fullest resource.
double shortest_seconds(const Trace& trace, const std::function<double(NodeIndex)>& seconds_of);

}  // namespace podsim::chakra
