// An execution trace: for each rank, a dependency graph of compute, collectives, sends and receives.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/units.h"

namespace podsim::chakra {

using NodeIndex = std::uint32_t;

enum class NodeKind : std::uint8_t { marker, host, compute, send, receive, collective };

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

struct TraceNode {
  std::uint64_t id = 0;  // as its file has it
  Bytes bytes;           // that it sends or receives, or that a compute node reads and writes
  double flops = 0;
  Time duration;
  std::int64_t tag = 0;
  std::uint32_t rank = 0;
  std::uint32_t peer_or_group = 0;  // the other rank of a message, or the group of a collective
  std::uint32_t match = 0;          // the other end of a message, or the instance of a collective
  std::uint32_t first_dependency = 0;
  std::uint32_t dependency_count = 0;
  std::uint32_t name_at = 0;
  std::uint8_t name_length = 0;
  NodeKind kind = NodeKind::marker;
  Operation operation = Operation::all_reduce;

  bool needs_roofline() const {
    return kind == NodeKind::compute && duration.picoseconds == 0 && (flops > 0 || bytes.count > 0);
  }
};

struct ProcessGroup {
  std::string name;
  std::vector<std::uint32_t> ranks;  // in order; empty for all
};

/// One collective, as all its members take part in it.
struct CollectiveInstance {
  Operation operation = Operation::all_reduce;
  Bytes bytes;  // the most that a member recorded
  std::uint32_t group = 0;
  std::vector<NodeIndex> members;
};

struct Trace {
  std::string name;
  std::uint32_t ranks = 0;        // that were captured
  std::uint32_t named_ranks = 0;  // one more than the highest that a group is defined to have
  std::vector<TraceNode> nodes;   // by rank, then id
  std::vector<NodeIndex> dependencies;
  std::string names;
  std::vector<ProcessGroup> groups;
  std::vector<CollectiveInstance> collectives;
  std::vector<std::string> warnings;
  std::uint64_t checksum = 0;  // of all that its files hold

  /// Whether rank 0 stands for every rank.
  bool is_repeated() const { return ranks == 1; }

  std::span<const NodeIndex> dependencies_of(NodeIndex node) const {
    return std::span(dependencies).subspan(nodes[node].first_dependency, nodes[node].dependency_count);
  }

  /// "rank 3's node 17 ('name')".
  std::string describe(NodeIndex node) const;
};

}  // namespace podsim::chakra
