#include "sweep/store/packing.h"

#include <array>
#include <bit>

namespace podsim {
namespace {

constexpr char text_tag = 't';
constexpr char whole_tag = 'i';
constexpr char real_tag = 'r';
constexpr char flag_tag = 'f';

}  // namespace

Packer& Packer::number(std::uint64_t value) {
  std::array<char, 8> digits{};
  for (std::size_t index = 0; index < digits.size(); ++index) digits[index] = static_cast<char>(value >> (8 * index));
  bytes_.append(digits.data(), digits.size());
  return *this;
}

Packer& Packer::text(std::string_view value) {
  number(value.size());
  bytes_ += value;
  return *this;
}

Packer& Packer::cells(const std::vector<Cell>& values) {
  number(values.size());
  for (const Cell& cell : values) {
    if (const auto* words = std::get_if<std::string>(&cell)) {
      bytes_ += text_tag;
      text(*words);
    } else if (const auto* whole = std::get_if<std::int64_t>(&cell)) {
      bytes_ += whole_tag;
      number(*whole);
    } else if (const auto* real = std::get_if<double>(&cell)) {
      bytes_ += real_tag;
      number(std::bit_cast<std::uint64_t>(*real));
    } else {
      bytes_ += flag_tag;
      number(std::get<bool>(cell) ? 1 : 0);
    }
  }
  return *this;
}

Packer& Packer::columns(const std::vector<Column>& values) {
  number(values.size());
  for (const Column& column : values) text(column.name).text(column.unit).cells(column.cells);
  return *this;
}

Packer& Packer::point(const FinishedPoint& value) {
  number(value.first_row).number(value.rows.size());
  for (const FinishedRow& row : value.rows) cells(row.cells).text(row.detail);
  return *this;
}

std::string_view Unpacker::take(std::uint64_t count) {
  if (count > rest_.size()) throw BadPacking();
  const std::string_view taken = rest_.substr(0, count);
  rest_.remove_prefix(count);
  return taken;
}

std::uint64_t Unpacker::number() {
  const std::string_view digits = take(8);
  std::uint64_t value = 0;
  for (std::size_t index = 0; index < digits.size(); ++index)
    value |= std::uint64_t{static_cast<unsigned char>(digits[index])} << (8 * index);
  return value;
}

std::string Unpacker::text() { return std::string(take(number())); }

std::vector<Cell> Unpacker::cells() {
  std::vector<Cell> values;
  for (std::uint64_t left = number(); left > 0; --left) {
    switch (take(1).front()) {
      case text_tag:
        values.emplace_back(text());
        break;
      case whole_tag:
        values.emplace_back(static_cast<std::int64_t>(number()));
        break;
      case real_tag:
        values.emplace_back(std::bit_cast<double>(number()));
        break;
      case flag_tag:
        values.emplace_back(number() != 0);
        break;
      default:
        throw BadPacking();
    }
  }
  return values;
}

std::vector<Column> Unpacker::columns() {
  std::vector<Column> values;
  for (std::uint64_t left = number(); left > 0; --left) values.push_back({text(), text(), cells()});
  return values;
}

FinishedPoint Unpacker::point() {
  FinishedPoint value{number()};
  for (std::uint64_t left = number(); left > 0; --left) value.rows.push_back({cells(), text()});
  return value;
}

}  // namespace podsim
