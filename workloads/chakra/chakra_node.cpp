#include "workloads/chakra/chakra_node.h"

#include <array>

#include "core/error.h"
#include "core/limits.h"

namespace podsim::chakra {
namespace {

Bytes bytes_of(std::string_view attribute, std::int64_t count) {
  if (count < 0 || count > static_cast<std::int64_t>(limits::buffer_bytes))
    throw InputError("its {} is {}; it must be from 0 to {}", attribute, count, format_bytes({limits::buffer_bytes}));
  return {static_cast<std::uint64_t>(count)};
}

Bytes size_of(const ChakraRecord& record) {
  if (!record.comm_size) throw InputError("it has no comm_size, so what it sends is unknown");
  return bytes_of("comm_size", *record.comm_size);
}

Operation operation_of(const ChakraRecord& record) {
  using enum Operation;
  constexpr std::array by_type{all_reduce, reduce,     all_gather,     gather,         scatter,
                               broadcast,  all_to_all, reduce_scatter, reduce_scatter, barrier};
  if (!record.comm_type) throw InputError("it is a collective, but has no comm_type to say which");
  if (*record.comm_type < 0 || *record.comm_type >= std::ssize(by_type))
    throw InputError("its comm_type is {}; Chakra's are 0 to {}", *record.comm_type, by_type.size() - 1);
  return by_type.at(*record.comm_type);
}

void read_collective(const ChakraRecord& record, TraceNode& node) {
  node.kind = NodeKind::collective;
  node.operation = operation_of(record);
  if (node.operation != Operation::barrier) node.bytes = size_of(record);
  if (record.leaves_out_a_dimension && is_of_all_ranks(record)) {
    throw InputError(
        "its involved_dim picks dimensions of an ASTRA-sim network, which the trace does not describe; "
        "give the node a pg_name, and list that group's ranks in PREFIX.json");
  }
}

void read_message(const ChakraRecord& record, TraceNode& node) {
  const bool sends = record.type == ChakraRecord::send;
  node.kind = sends ? NodeKind::send : NodeKind::receive;
  const auto peer = sends ? record.comm_dst : record.comm_src;
  const std::string_view attribute = sends ? "comm_dst" : "comm_src";
  if (!peer) {
    throw InputError(
        "it has no {}, so it cannot be paired. PyTorch's converter records no peer for sends and "
        "receives, so such a trace's pipeline traffic cannot be replayed",
        attribute);
  }
  if (*peer < 0 || *peer >= limits::ranks)
    throw InputError("its {} is {}; a rank is from 0 to {}", attribute, *peer, limits::ranks - 1);
  node.peer_or_group = static_cast<std::uint32_t>(*peer);
  node.tag = record.comm_tag.value_or(0);
  node.bytes = size_of(record);
}

}  // namespace

TraceNode node_of(const ChakraRecord& record, std::uint32_t rank) {
  if (record.type > ChakraRecord::collective)
    throw InputError("its type is {}; Chakra's are 0 to {}", record.type, int{ChakraRecord::collective});
  TraceNode node{.id = record.id, .rank = rank};
  if (record.type <= ChakraRecord::metadata) return node;
  if (static_cast<double>(record.duration_micros) > limits::simulated_seconds * 1e6)
    throw InputError("its duration of {} us is past the limit of 100 days", record.duration_micros);
  node.duration = {static_cast<std::int64_t>(record.duration_micros) * 1'000'000};

  const bool communicates = record.type >= ChakraRecord::send;
  // Older traces give the host's wrapper of a collective the collective's type, but no size.
  if (record.is_cpu_op.value_or(0) != 0 && !(communicates && record.comm_size)) {
    node.kind = NodeKind::host;
  } else if (record.type == ChakraRecord::collective) {
    read_collective(record, node);
  } else if (communicates) {
    read_message(record, node);
  } else {
    node.kind = NodeKind::compute;
    if (record.duration_micros > 0) return node;
    if (record.num_ops.value_or(0) < 0) throw InputError("its num_ops is {}; it must be 0 or more", *record.num_ops);
    node.flops = static_cast<double>(record.num_ops.value_or(0));
    node.bytes = bytes_of("tensor_size", record.tensor_size.value_or(0));
  }
  return node;
}

}  // namespace podsim::chakra
