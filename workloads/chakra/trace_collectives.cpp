#include "workloads/chakra/trace_collectives.h"

#include <algorithm>
#include <cmath>

#include <fmt/ranges.h>

#include "core/error.h"
#include "core/limits.h"

namespace podsim {

using chakra::Operation;

std::uint64_t span_of(const chakra::ProcessGroup& group) {
  return group.ranks.size() < 2 ? group.ranks.size() : group.ranks.size() * group.ranks[1];
}

Seats seats_of(const Replay& replay, std::uint32_t group) {
  const chakra::ProcessGroup& own = replay.trace->groups[group];
  const auto all = static_cast<std::uint32_t>(replay.chips.size());
  if (own.ranks.empty()) return {replay.chips, all};
  Seats seats{.group_size = static_cast<std::uint32_t>(own.ranks.size())};
  if (!replay.trace->is_repeated()) {
    for (const std::uint32_t rank : own.ranks) seats.chips.push_back(replay.chips[rank]);
    return seats;
  }
  const Grouping copies{all, seats.group_size, static_cast<std::uint32_t>(span_of(own) / seats.group_size)};
  for (std::uint32_t position = 0; position < copies.size; ++position) {
    if (own.ranks[position] == std::uint64_t{position} * copies.stride) continue;
    throw InputError("{}: rank 0 cannot stand for the others, since the ranks of its group {} are not evenly spaced",
                     replay.trace->name, quote(own.name));
  }
  if (all % span_of(own) != 0) {
    throw InputError("{}: its group {}, of {} ranks {} apart, cannot be repeated on {} ranks; use a multiple of {}",
                     replay.trace->name, quote(own.name), copies.size, copies.stride, all, span_of(own));
  }
  for (std::uint32_t slot = 0; slot < all; ++slot)
    seats.chips.push_back(replay.chips[copies.member(slot / copies.size, slot % copies.size)]);
  return seats;
}

Bytes whole_size(const Replay& replay, const CollectiveSignature& sort, std::uint32_t group_size) {
  constexpr Bytes of_a_barrier{4};  // PyTorch runs one as an all-reduce of one float
  const Operation operation = sort.operation;
  if (operation == Operation::barrier) return of_a_barrier;
  const bool gathers = operation == Operation::all_gather || operation == Operation::gather;
  const bool has_shares = gathers || operation == Operation::reduce_scatter || operation == Operation::scatter;
  if (replay.comm_size == CommSize::both && has_shares)
    return {ceil_share(sort.recorded.count, group_size, group_size + 1)};
  if (replay.comm_size == CommSize::both && operation == Operation::all_to_all)
    return {ceil_share(sort.recorded.count, 1, 2)};
  if (replay.comm_size != CommSize::input || !gathers) return sort.recorded;
  if (sort.recorded.count > limits::buffer_bytes / group_size) {
    throw InputError("{}: the {} of {} from each of {} ranks is past the limit of 1 PiB", replay.trace->name,
                     name_of(operation), format_bytes(sort.recorded), group_size);
  }
  return {sort.recorded.count * group_size};
}

Scenario wished_collective(const Replay& replay, Collective collective, Bytes size, const Seats& seats,
                           const LibraryParameters& library, const Blueprint& blueprint) {
  for (const Names& dropped : {Names{}, Names{"protocol"}, Names{"algorithm"}, Names{"protocol", "algorithm"}}) {
    Settings wishes = replay.wishes;
    std::erase_if(wishes, [&](const auto& wish) { return std::ranges::count(dropped, wish.first) > 0; });
    Scenario scenario = offered_collective(collective, size, seats.chips, seats.group_size, library, blueprint, wishes);
    if (!scenario.candidates.empty()) return scenario;
  }
  throw InputError("library.algorithms: none of these can run the {} that is replayed; add 'ring' or 'direct'",
                   name_of(collective));
}

Scenario collective_of(const Replay& replay, const CollectiveSignature& sort, const LibraryParameters& library,
                       const Blueprint& blueprint) {
  Seats seats = seats_of(replay, sort.group);
  Bytes size = whole_size(replay, sort, seats.group_size);
  Collective collective = Collective::all_reduce;
  if (sort.operation == Operation::reduce) collective = Collective::broadcast;  // the same traffic, the other way
  if (const auto index = find_name(name_of(sort.operation), collective_names()))
    collective = static_cast<Collective>(*index);
  if (is_star(sort.operation) && seats.group_size > 1) {
    collective = Collective::send_recv;
    size = {ceil_div<std::uint64_t>(size.count, seats.group_size)};
    seats = {{seats.chips.front(), seats.chips[seats.group_size - 1]}, 2};
  }
  return wished_collective(replay, collective, size, seats, library, blueprint);
}

Time duration_of(const Replay& replay, const chakra::TraceNode& node) {
  if (!node.needs_roofline()) return node.duration;
  const double seconds = std::max(node.flops / replay.peak_flops, replay.memory_bandwidth.seconds_for(node.bytes));
  // Just past the limit, so that the run is refused, but within 64 bits.
  return {std::llround(std::min(seconds, limits::simulated_seconds + 1) * 1e12)};
}

}  // namespace podsim
