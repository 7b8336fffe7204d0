#include "workloads/chakra/replay_results.h"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "core/quantity.h"
#include "workloads/chakra/replay.h"

namespace podsim {
namespace {

using chakra::NodeKind;
using chakra::Trace;
using msccl::ChunkAlgorithm;

std::string counted(std::uint64_t count, std::string_view thing) {
  return fmt::format("{} {}{}", format_count(count), thing, count == 1 ? "" : "s");
}

Table list_nodes(const Trace& trace) {
  struct Total {
    std::uint64_t count = 0;
    std::uint64_t bytes = 0;
    double seconds = 0;
  };
  std::map<std::pair<NodeKind, chakra::Operation>, Total> totals;
  for (chakra::NodeIndex index = 0; index < trace.nodes.size(); ++index) {
    const chakra::TraceNode& node = trace.nodes[index];
    const chakra::CollectiveInstance* instance =
        node.kind == NodeKind::collective ? &trace.collectives[node.match] : nullptr;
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

Inventory inventory_of(const Trace& trace) {
  std::string heading = fmt::format("{}: {} ", trace.name, counted(trace.nodes.size(), "node"));
  heading += trace.is_repeated() ? "of rank 0 alone, repeated on every rank" : "on " + counted(trace.ranks, "rank");
  if (trace.groups.size() > 1) heading += ", " + counted(trace.groups.size() - 1, "process group");
  if (const auto derived = std::ranges::count_if(trace.nodes, &chakra::TraceNode::needs_roofline); derived > 0)
    heading += fmt::format(", {} timed by the chip's roofline", counted(derived, "node"));
  return {heading, list_nodes(trace)};
}

Inventory inventory_of(const ChunkAlgorithm& algorithm) {
  const std::string_view goal = msccl::goal_names()[static_cast<std::size_t>(algorithm.goal)];
  return {
      fmt::format("{}: {} on {}, with {}, {} and {}", algorithm.file,
                  algorithm.goal == msccl::Goal::custom ? "a custom collective" : fmt::format("a verified {}", goal),
                  counted(algorithm.ranks(), "rank"), counted(algorithm.chunks, "chunk"),
                  counted(algorithm.blocks.size(), "thread block"), counted(algorithm.steps.size(), "step"))};
}

std::optional<std::string> unintended_size(const Point& point, const ChunkAlgorithm& algorithm) {
  std::vector<std::string> sizes(point.list("size").begin(), point.list("size").end());
  if (sizes.empty()) sizes.emplace_back(point.text("size"));
  for (const std::string& text : sizes) {
    const Bytes size = parse_bytes(text);
    if (size >= algorithm.least && size <= algorithm.most.value_or(size)) continue;
    return fmt::format("it is meant for sizes from {}{}, so MSCCL would not use it for {}",
                       format_bytes(algorithm.least), algorithm.most ? " to " + format_bytes(*algorithm.most) : "",
                       format_bytes(size));
  }
  return std::nullopt;
}

}  // namespace

Inventory inventory_of(const Point& point) {
  const auto* trace = point.contents<Trace>("traffic");
  return trace != nullptr ? inventory_of(*trace) : inventory_of(*point.contents<ChunkAlgorithm>("traffic"));
}

std::vector<std::string> replay_warnings(const Point& point, const Blueprint& blueprint) {
  if (!is_replay(point)) return {};
  const auto* trace = point.contents<Trace>("traffic");
  const auto* algorithm = point.contents<ChunkAlgorithm>("traffic");
  std::vector<std::string> warnings = trace != nullptr ? trace->warnings : algorithm->warnings;
  if (const auto size = algorithm == nullptr ? std::nullopt : unintended_size(point, *algorithm))
    warnings.push_back(*size);
  if (trace != nullptr && trace->is_repeated()) {
    if (!point.has("ranks") && !point.has("shape"))
      warnings.push_back(fmt::format("it is repeated on {} of {}; choose how many with --ranks",
                                     counted(blueprint.chips, "rank"), point.text("name")));
  } else if (const std::uint32_t ranks = ranks_of_replay(point); ranks < blueprint.chips) {
    warnings.push_back(fmt::format("it has {}, so {} of the {} chips are idle", counted(ranks, "rank"),
                                   blueprint.chips - ranks, blueprint.chips));
  }
  for (std::string& warning : warnings)
    warning = fmt::format("{}: {}", trace != nullptr ? trace->name : algorithm->file, warning);
  return warnings;
}

void add_replay_columns(const Point& point, const RowResult& result, std::vector<Field>& row) {
  const Replayed replayed = result.simulation.replayed ? *result.simulation.replayed : Replayed{};
  const auto field = [&](std::string_view name) { return std::ranges::find(row, name, &Field::name); };
  field("protocol")->cell = replayed.protocol;
  if (const auto* algorithm = point.contents<ChunkAlgorithm>("traffic")) {
    field("traffic")->cell = algorithm->file;
    field("collective")->cell = std::string(msccl::goal_names()[static_cast<std::size_t>(algorithm->goal)]);
    field("algorithm")->cell = algorithm->name;
    row.insert(field("bound_s"),
               {{"builtin_algorithm", replayed.builtin_algorithm}, {"builtin_s", replayed.builtin_s, "s"}});
    return;
  }
  field("traffic")->cell = point.contents<Trace>("traffic")->name;
  field("algorithm")->cell = replayed.algorithm;
  field("algbw_GBps")->cell = undefined;
  row.erase(field("compute_s"));
  row.insert(field("time_p99_s"), {{"compute_s", replayed.overlap.compute_s, "s"},
                                   {"host_s", replayed.overlap.host_s, "s"},
                                   {"exposed_s", replayed.overlap.exposed_s, "s"},
                                   {"hidden_s", replayed.overlap.hidden_s, "s"}});
}

}  // namespace podsim
