#include "workloads/chakra/stream_order.h"

#include <algorithm>
#include <map>
#include <queue>
#include <tuple>

#include "core/error.h"
#include "core/limits.h"
#include "workloads/chakra/precedence.h"

namespace podsim::chakra {
namespace {

bool is_communication(const TraceNode& node) { return node.kind >= NodeKind::send; }

/// Returns the nodes that name a stream, rank by rank in the order of their launches. The host's nodes run in the order
/// of their dependencies and then of their ids, and a kernel comes right after the last host node that it depends on.
std::vector<NodeIndex> launch_order(const Trace& trace) {
  using Turn = std::tuple<std::uint32_t, bool, NodeIndex>;
  std::priority_queue<Turn, std::vector<Turn>, std::greater<>> ready;
  const auto make_ready = [&](NodeIndex index) {
    const auto is_host = [&](NodeIndex other) { return trace.nodes[other].kind == NodeKind::host; };
    const bool is_launched =
        trace.nodes[index].stream != 0 && std::ranges::any_of(trace.dependencies_of(index), is_host);
    ready.emplace(trace.nodes[index].rank, !is_launched, index);
  };
  Precedence precedence(trace, Precedence::Reach::each_rank_alone);
  std::ranges::for_each(precedence.first_events(), make_ready);
  std::vector<NodeIndex> order;
  while (!ready.empty()) {
    const NodeIndex index = std::get<2>(ready.top());
    ready.pop();
    if (trace.nodes[index].stream != 0) order.push_back(index);
    precedence.finish(index, make_ready);
  }
  return order;
}

/// Follows one rank's launches, and says what each must wait for.
class RankStreams {
 public:
  /// Returns the nodes that the next launch waits for. They may repeat, or be among its own dependencies.
  std::vector<NodeIndex> launch(const Trace& trace, NodeIndex index) {
    const TraceNode& node = trace.nodes[index];
    const auto is_message = [](const TraceNode& one) {
      return is_communication(one) && one.kind != NodeKind::collective;
    };
    Stream& stream = streams_[node.stream];
    if (stream.last.empty() || !is_message(node) || !is_message(trace.nodes[stream.last.back()]))
      stream.before_last = std::exchange(stream.last, {});
    stream.last.push_back(index);
    std::vector<NodeIndex> waits = stream.before_last;
    if (!is_communication(node)) {
      last_compute_[node.stream] = index;
    } else if (std::ranges::none_of(trace.dependencies_of(index), [&](NodeIndex other) {
                 return trace.nodes[other].kind == NodeKind::compute && trace.nodes[other].stream != node.stream;
               })) {
      for (const auto& kernel : last_compute_) waits.push_back(kernel.second);
    }
    return waits;
  }

 private:
  /// Each member is one kernel, or a run of sends and receives.
  struct Stream {
    std::vector<NodeIndex> before_last;
    std::vector<NodeIndex> last;
  };

  std::map<std::uint32_t, Stream> streams_;
  std::map<std::uint32_t, NodeIndex> last_compute_;  // by stream
};

/// A node, and a node that it waits for.
using AddedWait = std::pair<NodeIndex, NodeIndex>;

/// Returns the dependencies that the streams imply and the trace lacks, sorted.
std::vector<AddedWait> missing_waits(const Trace& trace) {
  std::vector<AddedWait> missing;
  RankStreams streams;
  std::uint32_t rank = 0;
  for (const NodeIndex index : launch_order(trace)) {
    if (std::exchange(rank, trace.nodes[index].rank) != trace.nodes[index].rank) streams = {};
    for (const NodeIndex earlier : streams.launch(trace, index)) {
      if (std::ranges::count(trace.dependencies_of(index), earlier) == 0) missing.emplace_back(index, earlier);
    }
    if (trace.dependencies.size() + missing.size() > limits::trace_dependencies) {
      throw InputError("with the order of its streams, the trace is past the limit of {} dependencies",
                       format_count(limits::trace_dependencies));
    }
  }
  std::ranges::sort(missing);
  missing.erase(std::ranges::unique(missing).begin(), missing.end());
  return missing;
}

void insert_waits(Trace& trace, const std::vector<AddedWait>& waits) {
  std::vector<NodeIndex> all;
  all.reserve(trace.dependencies.size() + waits.size());
  auto wait = waits.begin();
  for (NodeIndex index = 0; index < trace.nodes.size(); ++index) {
    const auto first = static_cast<std::uint32_t>(all.size());
    std::ranges::copy(trace.dependencies_of(index), std::back_inserter(all));
    for (; wait != waits.end() && wait->first == index; ++wait) all.push_back(wait->second);
    trace.nodes[index].first_dependency = first;
    trace.nodes[index].dependency_count = static_cast<std::uint32_t>(all.size()) - first;
  }
  trace.dependencies = std::move(all);
}

/// Returns whether the trace has kernels that a host launches, but no node waits for any node of the accelerator.
bool has_only_launches(const Trace& trace) {
  const auto waits_for = [&](const auto& is_wanted) {
    return std::ranges::any_of(trace.dependencies, [&](NodeIndex index) { return is_wanted(trace.nodes[index].kind); });
  };
  return std::ranges::count(trace.nodes, NodeKind::compute, &TraceNode::kind) > 0 &&
         waits_for([](NodeKind kind) { return kind == NodeKind::host; }) &&
         !waits_for([](NodeKind kind) { return kind >= NodeKind::compute; });
}

}  // namespace

void add_stream_order(Trace& trace) {
  std::vector<AddedWait> waits;
  if (std::ranges::any_of(trace.nodes, &TraceNode::stream)) waits = missing_waits(trace);
  if (!waits.empty()) insert_waits(trace, waits);
  if (std::ranges::none_of(trace.nodes, is_communication)) return;
  if (!waits.empty()) {
    trace.warnings.emplace_back(
        "the order of its kernels is rebuilt from their launches: a stream runs in order, and communication waits for "
        "the kernels launched before it. No other stream is assumed to wait for communication, so exposed time may be "
        "too low");
  } else if (has_only_launches(trace)) {
    trace.warnings.emplace_back(
        "no node waits for a kernel, and no stream orders them, so communication overlaps all compute and exposed time "
        "may be far too low");
  }
}

}  // namespace podsim::chakra
