// Values as bytes, for journals and for messages between processes. Numbers take 8 bytes, lowest first; a text or a
// list follows its length, and a cell its type. Journals keep this form, so a change needs a new version of theirs.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "core/table.h"
#include "sweep/finished_rows.h"

namespace podsim {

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

class BadPacking : public std::runtime_error {
 public:
  BadPacking() : std::runtime_error("packed values are cut short or malformed") {}
};

/// Throws a BadPacking if the bytes are not what it is asked for. It refers to them.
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
