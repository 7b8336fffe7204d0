// An execution trace: for each rank, a dependency graph of compute, collectives, sends and receives.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/units.h"

namespace podsim::chakra {

/// An index into Trace::nodes.
using NodeIndex = std::uint32_t;

/// What a node does. A marker takes no time and only carries dependencies. A host node runs on the CPU, and a compute
/// node on the accelerator.
enum class NodeKind : std::uint8_t { marker, host, compute, send, receive, collective };

/// The collective operations that a trace can hold.
enum class Operation : std::uint8_t {
  all_reduce,
  reduce,
  all_gather,
  gather,
  scatter,
  broadcast,
  all_to_all,
  reduce_scatter,
  barrier,
};

std::string_view name_of(Operation operation);

/// One operation of one rank.
struct TraceNode {
  std::uint64_t id = 0;  // the node's id in its rank's file
  Bytes bytes;           // the size that is communicated, or that a compute node reads and writes
  double flops = 0;      // of a compute node that has no recorded duration
  Time duration;         // as recorded; zero if the trace has none
  std::int64_t tag = 0;  // pairs a send with its receive
  std::uint32_t rank = 0;
  std::uint32_t peer_or_group = 0;     // a message's other rank, or a collective's index in Trace::groups
  std::uint32_t match = 0;             // a message's other node, or a collective's index in Trace::collectives
  std::uint32_t first_dependency = 0;  // an index into Trace::dependencies
  std::uint32_t dependency_count = 0;
  std::uint32_t stream = 0;   // of the accelerator, numbered from 1 within the rank; 0 if the trace names none
  std::uint32_t name_at = 0;  // an offset into Trace::names
  std::uint8_t name_length = 0;
  NodeKind kind = NodeKind::marker;
  Operation operation = Operation::all_reduce;  // only for a collective

  /// Returns whether the node's time must be estimated from its FLOPs and bytes, because none was recorded.
  bool needs_roofline() const {
    return kind == NodeKind::compute && duration.picoseconds == 0 && (flops > 0 || bytes.count > 0);
  }
};

/// A set of ranks that run collectives together.
struct ProcessGroup {
  std::string name;
  std::vector<std::uint32_t> ranks;  // sorted; empty means all ranks
};

/// One call of a collective, which joins a node of each member rank.
struct CollectiveInstance {
  Operation operation = Operation::all_reduce;
  Bytes bytes;                     // the largest size that a member recorded
  std::uint32_t group = 0;         // an index into Trace::groups
  std::vector<NodeIndex> members;  // in order of rank
};

/// The nodes of all ranks, with their messages and collectives matched.
struct Trace {
  std::string name;
  std::uint32_t ranks = 0;              // the number of ranks that have a file
  std::uint32_t named_ranks = 0;        // one more than the highest rank that a group's definition lists
  std::vector<TraceNode> nodes;         // sorted by rank, then id
  std::vector<NodeIndex> dependencies;  // all nodes' lists, end to end; see dependencies_of
  std::string names;                    // all nodes' names, end to end
  std::vector<ProcessGroup> groups;     // the first is the group of all ranks
  std::vector<CollectiveInstance> collectives;
  std::vector<std::string> warnings;
  std::uint64_t checksum = 0;  // of the nodes, dependencies and groups

  /// Returns whether only rank 0 was captured, in which case every simulated rank repeats its nodes.
  bool is_repeated() const { return ranks == 1; }

  std::span<const NodeIndex> dependencies_of(NodeIndex node) const {
    return std::span(dependencies).subspan(nodes[node].first_dependency, nodes[node].dependency_count);
  }

  /// Names a node for a message: "rank 3's node 17 ('name')".
  std::string describe(NodeIndex node) const;
};

}  // namespace podsim::chakra
