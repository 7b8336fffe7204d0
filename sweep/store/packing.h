// Serialises values for journals and for messages between processes. A number takes 8 bytes, little-endian. A text or a
// list is prefixed by its length, and a cell by its type. Journals store this encoding, so changing it needs a new
// journal format version.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "core/table.h"
#include "sweep/finished_rows.h"

namespace podsim {

/// Appends values to a string of bytes. Calls can be chained.
class Packer {
 public:
  Packer& number(std::uint64_t value);
  Packer& text(std::string_view value);
  Packer& columns(const std::vector<Column>& values);
  Packer& point(const FinishedPoint& value);

  const std::string& bytes() const { return bytes_; }

 private:
  Packer& cells(const std::vector<Cell>& values);

  std::string bytes_;
};

/// Thrown when bytes do not hold the values that an Unpacker is asked for.
class BadPacking : public std::runtime_error {
 public:
  BadPacking() : std::runtime_error("packed values are cut short or malformed") {}
};

/// Reads values back in the order in which a Packer wrote them. The bytes are not copied, and must outlive the
/// Unpacker.
class Unpacker {
 public:
  explicit Unpacker(std::string_view bytes) : rest_(bytes) {}

  std::uint64_t number();
  std::string text();
  std::vector<Column> columns();
  FinishedPoint point();

 private:
  std::string_view take(std::uint64_t count);
  std::vector<Cell> cells();

  std::string_view rest_;
};

}  // namespace podsim
