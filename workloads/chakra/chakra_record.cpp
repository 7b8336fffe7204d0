#include "workloads/chakra/chakra_record.h"

#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include <protozero/pbf_reader.hpp>

#include "core/checksum.h"
#include "core/error.h"
#include "core/names.h"

namespace podsim::chakra {
namespace {

using protozero::pbf_reader;
using protozero::tag_and_type;
using Wire = protozero::pbf_wire_type;

/// These two return the protobuf key of a varint field and of a length-delimited field.
constexpr std::uint32_t number_at(std::uint32_t field) { return tag_and_type(field, Wire::varint); }
constexpr std::uint32_t bytes_at(std::uint32_t field) { return tag_and_type(field, Wire::length_delimited); }

std::string_view text_of(pbf_reader& message) {
  const protozero::data_view view = message.get_view();
  return {view.data(), view.size()};
}

/// Converts to a signed number. A value past 63 bits becomes the largest, which every limit refuses.
std::int64_t clamped(std::uint64_t number) {
  return static_cast<std::int64_t>(std::min<std::uint64_t>(number, std::numeric_limits<std::int64_t>::max()));
}

std::optional<std::int64_t> rounded(double number) {
  return std::abs(number) < 9e18 ? std::optional(std::llround(number)) : std::nullopt;
}

/// Appends the values of a repeated varint field, whether or not it is packed.
void add_numbers(pbf_reader& message, std::vector<std::uint64_t>& numbers) {
  if (message.wire_type() == Wire::varint) {
    numbers.push_back(message.get_uint64());
    return;
  }
  for (const std::uint64_t number : message.get_packed_uint64()) numbers.push_back(number);
}

/// One named attribute of a node.
struct Attribute {
  std::string_view name;
  std::optional<std::int64_t> number;
  std::optional<std::string_view> text;
  std::vector<std::uint64_t> flags;  // its value, if that is a list of booleans
};

Attribute parse_attribute(pbf_reader message) {
  Attribute attribute;
  while (message.next()) {
    switch (message.tag_and_type()) {
      case bytes_at(1):
        attribute.name = text_of(message);
        break;
      case tag_and_type(3, Wire::fixed64):
        attribute.number = rounded(message.get_double());
        break;
      case tag_and_type(5, Wire::fixed32):
        attribute.number = rounded(message.get_float());
        break;
      case number_at(7):   // int32
      case number_at(9):   // int64
      case number_at(27):  // bool
        attribute.number = message.get_int64();
        break;
      case number_at(11):
      case number_at(13):
        attribute.number = clamped(message.get_uint64());
        break;
      case number_at(15):
      case number_at(17):
        attribute.number = message.get_sint64();
        break;
      case tag_and_type(19, Wire::fixed32):
        attribute.number = message.get_fixed32();
        break;
      case tag_and_type(21, Wire::fixed64):
        attribute.number = clamped(message.get_fixed64());
        break;
      case tag_and_type(23, Wire::fixed32):
        attribute.number = message.get_sfixed32();
        break;
      case tag_and_type(25, Wire::fixed64):
        attribute.number = message.get_sfixed64();
        break;
      case bytes_at(28):
        for (pbf_reader list = message.get_message(); list.next();) {
          const bool is_element = list.tag_and_type() == number_at(1) || list.tag_and_type() == bytes_at(1);
          is_element ? add_numbers(list, attribute.flags) : list.skip();
        }
        break;
      case bytes_at(29):
        attribute.text = text_of(message);
        break;
      default:
        message.skip();
    }
  }
  return attribute;
}

std::int64_t number_of(const Attribute& attribute) {
  if (attribute.number) return *attribute.number;
  const std::string_view text = attribute.text.value_or("");
  std::int64_t number = 0;
  const auto result = std::from_chars(text.data(), text.data() + text.size(), number);
  if (result.ec != std::errc() || result.ptr != text.data() + text.size())
    throw InputError("its {} holds {}, not a whole number", attribute.name, attribute.text ? quote(text) : "no value");
  return number;
}

/// Returns a number that stands for an attribute which only tells things apart, and may be text such as "stream 7".
std::optional<std::int64_t> label_of(const Attribute& attribute) {
  return attribute.text ? static_cast<std::int64_t>(checksum(*attribute.text)) : attribute.number;
}

void store_attribute(const Attribute& attribute, ChakraRecord& record) {
  using Member = std::optional<std::int64_t> ChakraRecord::*;
  constexpr std::array<std::pair<std::string_view, Member>, 8> numbers{{{"is_cpu_op", &ChakraRecord::is_cpu_op},
                                                                        {"comm_type", &ChakraRecord::comm_type},
                                                                        {"comm_size", &ChakraRecord::comm_size},
                                                                        {"comm_src", &ChakraRecord::comm_src},
                                                                        {"comm_dst", &ChakraRecord::comm_dst},
                                                                        {"comm_tag", &ChakraRecord::comm_tag},
                                                                        {"num_ops", &ChakraRecord::num_ops},
                                                                        {"tensor_size", &ChakraRecord::tensor_size}}};
  for (const auto& entry : numbers) {
    if (attribute.name == entry.first) record.*entry.second = number_of(attribute);
  }
  if (attribute.name == "stream") record.stream = label_of(attribute);
  if (attribute.name == "tid") record.tid = label_of(attribute);
  if (attribute.name == "involved_dim") record.leaves_out_a_dimension = std::ranges::count(attribute.flags, 0) > 0;
  if (attribute.name == "pg_name" || (attribute.name == "comm_group" && record.group.empty())) {
    const std::string name =
        attribute.number ? std::to_string(*attribute.number) : std::string(attribute.text.value_or(""));
    if (!name.empty()) record.group = name;
  }
}

void read_field(pbf_reader& message, ChakraRecord& record) {
  switch (message.tag_and_type()) {
    case number_at(1):
      record.id = message.get_uint64();
      break;
    case bytes_at(2):
      record.name = text_of(message);
      break;
    case number_at(3):
      record.type = message.get_uint64();
      break;
    case number_at(4):
    case bytes_at(4):
      record.has_ctrl_deps = true;
      message.skip();
      break;
    case number_at(5):
    case bytes_at(5):
      add_numbers(message, record.data_deps);
      break;
    case number_at(7):
      record.duration_micros = message.get_uint64();
      break;
    case bytes_at(8):
      // An early schema has a plain string here, which must not be parsed.
      if (record.input_values = text_of(message); record.input_values.starts_with('\n')) {
        pbf_reader inputs(record.input_values.data(), record.input_values.size());
        inputs.next();
        record.input_values = text_of(inputs);
      }
      break;
    case bytes_at(10):
      store_attribute(parse_attribute(message.get_message()), record);
      break;
    default:
      constexpr std::uint32_t last_known = 10;
      if (message.tag() <= last_known && message.tag() != 6 && message.tag() != 9)
        throw InputError("its field {} is not of the type that a Chakra node has there", message.tag());
      message.skip();
  }
}

template <typename Visit>
void for_each_field(std::string_view bytes, const Visit& visit) {
  try {
    for (pbf_reader message(bytes.data(), bytes.size()); message.next();) visit(message);
  } catch (const protozero::exception& error) {
    throw InputError("it is not a protobuf message ({})", error.what());
  }
}

}  // namespace

void require_chakra_reader() {}

bool is_chakra_metadata(std::string_view bytes) {
  bool is_node = false;
  for_each_field(bytes, [&](pbf_reader& message) {
    is_node |= message.tag_and_type() == number_at(1) || message.tag_and_type() == number_at(3);
    message.skip();
  });
  return !is_node;
}

ChakraRecord parse_chakra_node(std::string_view bytes) {
  ChakraRecord record;
  for_each_field(bytes, [&](pbf_reader& message) { read_field(message, record); });
  return record;
}

}  // namespace podsim::chakra
