// Reads a table of transfers, with the columns src, dst, bytes and optionally start_s.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/units.h"

namespace podsim {

/// One line of the table: a message between two ranks, which waits for no other.
struct Transfer {
  std::uint32_t from = 0;
  std::uint32_t to = 0;
  Bytes size;
  Time start;
  std::size_t line = 0;  // in the file, for messages
};

struct Traffic {
  std::string name;  // of its file
  std::vector<Transfer> transfers;
  std::uint32_t ranks = 0;  // one more than the highest rank that is named
};

/// Throws an InputError that starts with `name` and the line.
Traffic parse_traffic(std::string_view text, const std::string& name);

/// Returns the table in the plainest form, which reads back the same.
std::string format_traffic(const Traffic& traffic);

}  // namespace podsim
