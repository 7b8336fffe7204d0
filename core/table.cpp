#include "core/table.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"

namespace podsim {

void Table::add_row(std::vector<Field> row) {
  if (columns_.empty()) {
    for (const Field& field : row) columns_.push_back({std::string(field.name), std::string(field.unit), {}});
  }
  ensure(row.size() == columns_.size(), "a row does not match its table");
  for (std::size_t index = 0; index < row.size(); ++index) columns_[index].cells.push_back(std::move(row[index].cell));
}

void Table::add_column(Column column) {
  ensure(columns_.empty() || column.cells.size() == rows(), "a column does not match its table");
  columns_.push_back(std::move(column));
}

const Column* Table::find(std::string_view name) const {
  const auto found = std::ranges::find(columns_, name, &Column::name);
  return found == columns_.end() ? nullptr : &*found;
}

std::size_t Table::index_of(std::string_view name) const {
  const Column* column = find(name);
  ensure(column != nullptr, "no such column");
  return column - columns_.data();
}

const Cell& Table::at(std::string_view name, std::size_t row) const { return columns_[index_of(name)].cells.at(row); }

void Table::set(std::string_view name, std::size_t row, Cell cell) {
  columns_[index_of(name)].cells.at(row) = std::move(cell);
}

Table without(const Table& table, const std::vector<std::string_view>& columns) {
  Table rest;
  for (const Column& column : table.columns()) {
    if (std::ranges::count(columns, column.name) == 0) rest.add_column(column);
  }
  return rest;
}

std::string to_text(const Cell& cell) {
  if (const auto* number = std::get_if<double>(&cell); number != nullptr && !std::isfinite(*number)) return "";
  return std::visit([](const auto& value) { return fmt::format("{}", value); }, cell);
}

double to_number(const Cell& cell) {
  if (const auto* number = std::get_if<double>(&cell)) return *number;
  if (const auto* count = std::get_if<std::int64_t>(&cell)) return static_cast<double>(*count);
  if (const auto* flag = std::get_if<bool>(&cell)) return *flag ? 1 : 0;
  return undefined;
}

}  // namespace podsim
