#include "workloads/chakra/matching.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "core/error.h"
#include "core/names.h"
#include "workloads/chakra/precedence.h"

namespace podsim::chakra {
namespace {

[[noreturn]] void refuse_unmatched(const Trace& trace, NodeIndex index) {
  const TraceNode& node = trace.nodes[index];
  const bool sends = node.kind == NodeKind::send;
  const std::string what = fmt::format("{} {} rank {} with tag {}", trace.describe(index),
                                       sends ? "sends to" : "receives from", node.peer_or_group, node.tag);
  if (node.peer_or_group >= trace.ranks) {
    throw InputError("{}, but there is no trace of that rank; sends and receives need the files of both ranks", what);
  }
  throw InputError("{}, but rank {} has no {} left to match it", what, node.peer_or_group, sends ? "receive" : "send");
}

void match_messages(Trace& trace, std::span<const NodeIndex> order) {
  /// A source rank, a destination rank and a tag.
  using Channel = std::tuple<std::uint32_t, std::uint32_t, std::int64_t>;
  struct End {
    Channel channel;
    NodeIndex node;
  };
  std::vector<End> sends;
  std::vector<End> receives;
  for (const NodeIndex index : order) {
    const TraceNode& node = trace.nodes[index];
    if (node.kind == NodeKind::send) sends.push_back({{node.rank, node.peer_or_group, node.tag}, index});
    if (node.kind == NodeKind::receive) receives.push_back({{node.peer_or_group, node.rank, node.tag}, index});
  }
  std::ranges::stable_sort(sends, {}, &End::channel);
  std::ranges::stable_sort(receives, {}, &End::channel);
  const auto unmatched = std::ranges::mismatch(sends, receives, {}, &End::channel, &End::channel);
  if (unmatched.in1 != sends.end() || unmatched.in2 != receives.end()) {
    const bool is_send = unmatched.in2 == receives.end() ||
                         (unmatched.in1 != sends.end() && unmatched.in1->channel < unmatched.in2->channel);
    refuse_unmatched(trace, (is_send ? unmatched.in1 : unmatched.in2)->node);
  }
  for (std::size_t index = 0; index < sends.size(); ++index) {
    TraceNode& send = trace.nodes[sends[index].node];
    TraceNode& receive = trace.nodes[receives[index].node];
    send.match = receives[index].node;
    receive.match = sends[index].node;
    if (send.bytes != receive.bytes) {
      throw InputError("{} sends {} bytes, but its match, {}, receives {}", trace.describe(receive.match),
                       format_count(send.bytes.count), trace.describe(send.match), format_count(receive.bytes.count));
    }
  }
}

std::string describe_group(const ProcessGroup& group) {
  return group.ranks.empty() ? "the group of all ranks" : "group " + quote(group.name);
}

/// Returns whether the members of this operation may record different sizes.
bool sizes_may_differ(Operation operation) {
  return operation == Operation::all_to_all || operation == Operation::gather || operation == Operation::scatter ||
         operation == Operation::barrier;
}

/// Gathers the ranks' collective nodes into CollectiveInstances. Each rank's nodes must be added in that rank's order.
class CollectiveMatcher {
 public:
  explicit CollectiveMatcher(Trace& trace) : trace_(trace), by_group_(trace.groups.size()) {}

  void add(NodeIndex index) {
    TraceNode& node = trace_.nodes[index];
    const ProcessGroup& group = trace_.groups[node.peer_or_group];
    if (!group.ranks.empty() && !std::ranges::binary_search(group.ranks, node.rank))
      throw InputError("{} is a collective of {}, which that rank is not in", trace_.describe(index),
                       describe_group(group));
    std::vector<std::uint32_t>& collectives = by_group_[node.peer_or_group];
    const std::uint32_t sequence = next_sequence_[{node.peer_or_group, node.rank}]++;
    if (sequence == collectives.size()) {
      collectives.push_back(static_cast<std::uint32_t>(trace_.collectives.size()));
      trace_.collectives.push_back({node.operation, node.bytes, node.peer_or_group});
    }
    node.match = collectives[sequence];
    CollectiveInstance& instance = trace_.collectives[node.match];
    instance.members.push_back(index);
    if (node.operation != instance.operation || (node.bytes != instance.bytes && !sizes_may_differ(node.operation))) {
      throw InputError("collective {} of {} differs between ranks: {}, but {}", sequence + 1, describe_group(group),
                       describe(instance.members.front()), describe(index));
    }
    if (node.bytes != instance.bytes && node.operation == Operation::all_to_all) has_uneven_ = true;
    instance.bytes = std::max(instance.bytes, node.bytes);
  }

  void finish() {
    for (const CollectiveInstance& instance : trace_.collectives) require_everyone(instance);
    if (has_uneven_)
      trace_.warnings.emplace_back("where ranks give an all-to-all different sizes, every rank sends the largest");
  }

 private:
  std::string describe(NodeIndex index) const {
    const TraceNode& node = trace_.nodes[index];
    return fmt::format("{} has {} of {} bytes", trace_.describe(index), name_of(node.operation),
                       format_count(node.bytes.count));
  }

  void require_everyone(const CollectiveInstance& instance) const {
    const ProcessGroup& group = trace_.groups[instance.group];
    const std::size_t size = group.ranks.empty() ? trace_.ranks : group.ranks.size();
    for (std::uint32_t position = 0; position < size && !trace_.is_repeated(); ++position) {
      const std::uint32_t rank = group.ranks.empty() ? position : group.ranks[position];
      if (position < instance.members.size() && trace_.nodes[instance.members[position]].rank == rank) continue;
      throw InputError("{} waits for rank {} in the {} of {}, but {}", trace_.describe(instance.members.front()), rank,
                       name_of(instance.operation), describe_group(group),
                       rank < trace_.ranks ? "that rank has fewer collectives in the group" : "it has no trace");
    }
  }

  Trace& trace_;
  std::vector<std::vector<std::uint32_t>> by_group_;  // each group's instances, as indices into Trace::collectives

  /// The number of collectives seen so far, by group and rank.
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> next_sequence_;
  bool has_uneven_ = false;
};

}  // namespace

void match_ranks(Trace& trace) {
  // This order finishes each rank before it begins the next, so an instance's members are added in order of rank.
  const std::vector<NodeIndex> order = Precedence(trace, Precedence::Reach::each_rank_alone).finish_all();
  match_messages(trace, order);
  CollectiveMatcher matcher(trace);
  for (const NodeIndex index : order) {
    if (trace.nodes[index].kind == NodeKind::collective) matcher.add(index);
  }
  matcher.finish();
  Precedence(trace, Precedence::Reach::across_ranks).finish_all();
}

}  // namespace podsim::chakra
