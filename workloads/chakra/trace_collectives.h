// A trace's collectives as podsim's own: on which chips they run, as what, and of what size.
#pragma once

#include <compare>
#include <vector>

#include "workloads/chakra/replay.h"

namespace podsim {

/// Meetings that run alike.
struct CollectiveSignature {
  std::uint32_t group;
  chakra::Operation operation;
  Bytes recorded;

  explicit CollectiveSignature(const chakra::CollectiveInstance& instance)
      : group(instance.group), operation(instance.operation), recorded(instance.bytes) {}
  auto operator<=>(const CollectiveSignature&) const = default;
};

/// Consecutive groups of chips. A repeated trace has a copy of rank 0's group for every rank.
struct Seats {
  std::vector<Chip> chips;
  std::uint32_t group_size = 0;
};

/// Throws an InputError if a repeated trace's group does not tile the ranks.
Seats seats_of(const Replay& replay, std::uint32_t group);

/// How many ranks hold a repeated trace's group and the copies that it is interleaved with.
std::uint64_t span_of(const chakra::ProcessGroup& group);

/// Whether it runs as transfers to or from a group's first rank.
inline bool is_star(chakra::Operation operation) {
  return operation == chakra::Operation::gather || operation == chakra::Operation::scatter;
}

/// As nccl-tests counts it.
Bytes whole_size(const Replay& replay, const CollectiveSignature& sort, std::uint32_t group_size);

/// With the candidates that the wishes leave, or else all that the library offers. Throws an InputError if that is
/// none.
Scenario wished_collective(const Replay& replay, Collective collective, Bytes size, const Seats& seats,
                           const LibraryParameters& library, const Blueprint& blueprint);

/// The same for a instance. For a star it is one of its transfers.
Scenario collective_of(const Replay& replay, const CollectiveSignature& sort, const LibraryParameters& library,
                       const Blueprint& blueprint);

/// Of a host or compute node: as recorded, or else by the chip's roofline.
Time duration_of(const Replay& replay, const chakra::TraceNode& node);

}  // namespace podsim
