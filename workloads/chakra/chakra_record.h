// Decodes the protobuf messages of a Chakra trace file.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace podsim::chakra {

/// The fields of Chakra's Node message that a replay needs, unchecked and under Chakra's own names. The string views
/// refer to the bytes that were parsed.
struct ChakraRecord {
  enum Type : std::uint8_t { invalid, metadata, memory_load, memory_store, compute, send, receive, collective };

  std::uint64_t id = 0;
  std::string_view name;
  std::uint64_t type = invalid;          // a Type, if the file is valid
  std::vector<std::uint64_t> data_deps;  // the ids of the nodes that this node waits for
  bool has_ctrl_deps = false;
  std::uint64_t duration_micros = 0;
  std::string_view input_values;  // a process_group:init node lists the groups here

  // The node's attributes, empty where absent. A number may be stored in any of protobuf's numeric types, or as text.
  std::optional<std::int64_t> is_cpu_op;
  std::optional<std::int64_t> comm_type;
  std::optional<std::int64_t> comm_size;
  std::optional<std::int64_t> comm_src;
  std::optional<std::int64_t> comm_dst;
  std::optional<std::int64_t> comm_tag;
  std::optional<std::int64_t> num_ops;
  std::optional<std::int64_t> tensor_size;
  std::optional<std::int64_t> stream;   // the accelerator's stream
  std::optional<std::int64_t> tid;      // a host node's thread; older converters put a kernel's stream here
  std::string group;                    // the process group: pg_name, or else comm_group
  bool leaves_out_a_dimension = false;  // ASTRA-sim's involved_dim has a false entry
};

/// Throws an InputError if this build has no protozero, and so cannot read Chakra traces.
void require_chakra_reader();

/// Returns whether a file's first record is GlobalMetadata, which some writers leave out, rather than a node. Throws an
/// InputError if the record is not a protobuf message.
bool is_chakra_metadata(std::string_view bytes);

/// Decodes one Node message. Throws an InputError if it is malformed.
ChakraRecord parse_chakra_node(std::string_view bytes);

}  // namespace podsim::chakra
