#include "workloads/chakra/placed_trace.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/error.h"
#include "core/limits.h"
#include "workloads/overrides.h"

namespace podsim::chakra {
namespace {

/// Returns how many ranks hold a repeated trace's group together with the copies that it is interleaved with.
std::uint64_t span_of(const ProcessGroup& group) {
  return group.ranks.size() < 2 ? group.ranks.size() : group.ranks.size() * group.ranks[1];
}

/// Returns a collective's size as nccl-tests counts it.
Bytes whole_size(const PlacedTrace& placed, const CollectiveSignature& signature, std::uint32_t group_size) {
  constexpr Bytes barrier_size{4};  // PyTorch runs a barrier as an all-reduce of one float
  const Operation operation = signature.operation;
  const Bytes recorded = signature.recorded;
  if (operation == Operation::barrier) return barrier_size;
  const bool gathers = operation == Operation::all_gather || operation == Operation::gather;
  const bool has_shares = gathers || operation == Operation::reduce_scatter || operation == Operation::scatter;
  if (placed.comm_size == CommSize::both && has_shares) return {ceil_share(recorded.count, group_size, group_size + 1)};
  if (placed.comm_size == CommSize::both && operation == Operation::all_to_all)
    return {ceil_share(recorded.count, 1, 2)};
  if (placed.comm_size != CommSize::input || !gathers) return recorded;
  if (recorded.count > limits::buffer_bytes / group_size) {
    throw InputError("{}: the {} of {} from each of {} ranks is past the limit of 1 PiB", placed.trace.name,
                     name_of(operation), format_bytes(recorded), group_size);
  }
  return {recorded.count * group_size};
}

}  // namespace

std::uint32_t ranks_needed(const Trace& trace) {
  if (!trace.is_repeated()) return trace.ranks;
  if (trace.named_ranks < 2) return 0;
  std::uint64_t span = 1;
  for (const ProcessGroup& group : trace.groups) {
    if (span_of(group) > 0) span = std::min<std::uint64_t>(std::lcm(span, span_of(group)), limits::ranks);
  }
  return static_cast<std::uint32_t>(span * ceil_div<std::uint64_t>(trace.named_ranks, span));
}

GroupChips PlacedTrace::chips_of(std::uint32_t group) const {
  const ProcessGroup& own = trace.groups[group];
  const auto all = static_cast<std::uint32_t>(chips.size());
  if (own.ranks.empty()) return {chips, all};
  GroupChips members{.group_size = static_cast<std::uint32_t>(own.ranks.size())};
  if (!trace.is_repeated()) {
    for (const std::uint32_t rank : own.ranks) members.chips.push_back(chips[rank]);
    return members;
  }

  const Grouping copies{all, members.group_size, static_cast<std::uint32_t>(span_of(own) / members.group_size)};
  for (std::uint32_t position = 0; position < copies.size; ++position) {
    if (own.ranks[position] == std::uint64_t{position} * copies.stride) continue;
    throw InputError("{}: rank 0 cannot stand for the others, since the ranks of its group {} are not evenly spaced",
                     trace.name, quote(own.name));
  }
  if (all % span_of(own) != 0) {
    throw InputError("{}: its group {}, of {} ranks {} apart, cannot be repeated on {} ranks; use a multiple of {}",
                     trace.name, quote(own.name), copies.size, copies.stride, all, span_of(own));
  }
  for (std::uint32_t slot = 0; slot < all; ++slot)
    members.chips.push_back(chips[copies.member(slot / copies.size, slot % copies.size)]);
  return members;
}

CollectiveCall PlacedTrace::call_of(const CollectiveSignature& signature) const {
  const GroupChips members = chips_of(signature.group);
  const Bytes size = whole_size(*this, signature, members.group_size);
  if (is_star(signature.operation) && members.group_size > 1) {
    return send_call(members.chips.front(), members.chips[members.group_size - 1],
                     {ceil_div<std::uint64_t>(size.count, members.group_size)});
  }
  // A reduce is the traffic of a broadcast, the other way.
  Collective collective = signature.operation == Operation::reduce ? Collective::broadcast : Collective::all_reduce;
  if (const auto index = find_name(name_of(signature.operation), collective_names()))
    collective = static_cast<Collective>(*index);
  return with_possible_overrides(call_on(blueprint, collective, size, members.chips, members.group_size), overrides,
                                 parameters);
}

CollectiveCall PlacedTrace::send_call(Chip from, Chip to, Bytes size) const {
  return with_possible_overrides(call_on(blueprint, Collective::send_recv, size, {from, to}, 2), overrides, parameters);
}

Time PlacedTrace::duration_of(const TraceNode& node) const {
  if (!node.needs_roofline()) return node.duration;
  const double seconds = std::max(node.flops / peak_flops, memory_bandwidth.seconds_for(node.bytes));
  // The cap is just past the limit, so that the run is refused, but within 64 bits.
  return {std::llround(std::min(seconds, limits::simulated_seconds + 1) * 1e12)};
}

}  // namespace podsim::chakra
