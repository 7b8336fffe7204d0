// A trace as it runs on one system: on which chips, as which collective calls, and with what compute times.
#pragma once

#include <compare>
#include <cstdint>
#include <vector>

#include "library/collective_call.h"
#include "workloads/chakra/trace.h"

namespace podsim::chakra {

/// What a collective's recorded size counts. The enumerators are in the order of the choices of the key `comm_size`.
enum class CommSize : std::uint8_t {
  input,  // a rank's input
  whole,  // the larger of its input and its output, as in nccl-tests
  both,   // its input and its output together
};

/// What decides how a trace's collective runs. Those with the same signature share one program.
struct CollectiveSignature {
  std::uint32_t group;  // an index into Trace::groups
  Operation operation;
  Bytes recorded;

  explicit CollectiveSignature(const CollectiveInstance& instance)
      : group(instance.group), operation(instance.operation), recorded(instance.bytes) {}
  auto operator<=>(const CollectiveSignature&) const = default;
};

/// The chips of a process group. A repeated trace has several copies of the group, which follow each other here.
struct GroupChips {
  std::vector<Chip> chips;
  std::uint32_t group_size = 0;
};

/// Whether the operation is a gather or a scatter, which run as transfers to or from a group's first rank.
inline bool is_star(Operation operation) { return operation == Operation::gather || operation == Operation::scatter; }

/// Returns the fewest ranks that hold the trace, or 0 if any number does.
std::uint32_t ranks_needed(const Trace& trace);

/// It refers to the trace, the library's parameters and the blueprint.
struct PlacedTrace {
  const Trace& trace;
  const LibraryParameters& parameters;
  const Blueprint& blueprint;
  std::vector<Chip> chips;  // by rank
  Overrides overrides;      // they hold for the calls that they can run
  CommSize comm_size = CommSize::input;
  double peak_flops = 0;  // this and the next are set only if a node has no recorded duration
  Bandwidth memory_bandwidth;

  /// Throws an InputError if a repeated trace's group does not tile the ranks.
  GroupChips chips_of(std::uint32_t group) const;

  /// Returns the call that a collective runs as. For a gather or a scatter, that is one of its transfers.
  CollectiveCall call_of(const CollectiveSignature& signature) const;

  /// Returns the call that a message between two chips runs as.
  CollectiveCall send_call(Chip from, Chip to, Bytes size) const;

  /// Returns the time of a host or compute node: as recorded, or else by the chip's roofline.
  Time duration_of(const TraceNode& node) const;
};

}  // namespace podsim::chakra
