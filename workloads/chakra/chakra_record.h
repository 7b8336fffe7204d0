// The fields of Chakra's Node message that a replay needs, as they were written.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace podsim::chakra {

/// Its views refer to the record.
struct ChakraRecord {
  enum Type : std::uint8_t { invalid, metadata, memory_load, memory_store, compute, send, receive, collective };

  std::uint64_t id = 0;
  std::string_view name;
  std::uint64_t type = invalid;
  std::vector<std::uint64_t> data_deps;
  bool has_ctrl_deps = false;
  std::uint64_t duration_micros = 0;
  std::string_view input_values;

  // Attributes. A number is taken from whichever field holds it.
  std::optional<std::int64_t> is_cpu_op;
  std::optional<std::int64_t> comm_type;
  std::optional<std::int64_t> comm_size;
  std::optional<std::int64_t> comm_src;
  std::optional<std::int64_t> comm_dst;
  std::optional<std::int64_t> comm_tag;
  std::optional<std::int64_t> num_ops;
  std::optional<std::int64_t> tensor_size;
  std::string group;  // pg_name, or else comm_group
  bool leaves_out_a_dimension = false;
};

/// Throws an InputError in a build that has no protozero.
void require_chakra_reader();

/// Whether a file's first record is GlobalMetadata, which some writers leave out. Both throw an InputError if the
/// record is not a protobuf message.
bool is_chakra_metadata(std::string_view bytes);
ChakraRecord parse_chakra_node(std::string_view bytes);

}  // namespace podsim::chakra
