#include "workloads/chakra/trace_inventory.h"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "workloads/replay.h"

namespace podsim::chakra {
namespace {

Table list_nodes(const Trace& trace) {
  struct Total {
    std::uint64_t count = 0;
    std::uint64_t bytes = 0;
    double seconds = 0;
  };
  std::map<std::pair<NodeKind, Operation>, Total> totals;
  for (NodeIndex index = 0; index < trace.nodes.size(); ++index) {
    const TraceNode& node = trace.nodes[index];
    const CollectiveInstance* instance = node.kind == NodeKind::collective ? &trace.collectives[node.match] : nullptr;
    if (instance != nullptr && instance->members.front() != index) continue;
    Total& total = totals[{node.kind, node.operation}];
    total = {total.count + 1, total.bytes + (instance != nullptr ? instance->bytes : node.bytes).count,
             total.seconds + node.duration.seconds()};
  }
  Table table;
  for (const auto& entry : totals) {
    const NodeKind kind = entry.first.first;
    const Total& total = entry.second;
    constexpr std::array kinds{"other", "host", "compute", "send", "receive"};
    const std::string_view name =
        kind == NodeKind::collective ? name_of(entry.first.second) : kinds.at(static_cast<std::size_t>(kind));
    table.add_row({{"found", std::string(name)},
                   {"count", format_count(total.count), "1"},
                   {"bytes", kind >= NodeKind::send ? format_count(total.bytes) : "", "1"},
                   {"recorded_s", total.seconds > 0 ? total.seconds : undefined, "s"}});
  }
  return table;
}

}  // namespace

Inventory inventory_of(const Trace& trace) {
  std::string heading = fmt::format("{}: {} ", trace.name, counted(trace.nodes.size(), "node"));
  heading += trace.is_repeated() ? "of rank 0 alone, repeated on every rank" : "on " + counted(trace.ranks, "rank");
  if (trace.groups.size() > 1) heading += ", " + counted(trace.groups.size() - 1, "process group");
  if (const auto derived = std::ranges::count_if(trace.nodes, &TraceNode::needs_roofline); derived > 0)
    heading += fmt::format(", {} timed by the chip's roofline", counted(derived, "node"));
  return {heading, list_nodes(trace)};
}

}  // namespace podsim::chakra
