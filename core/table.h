// Result rows under named columns: what a study produces and what every output format consumes.
#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace podsim {

/// A column whose numbers may be undefined holds doubles, and NaN where they are.
using Cell = std::variant<std::string, std::int64_t, double, bool>;

inline constexpr double undefined = std::numeric_limits<double>::quiet_NaN();

struct Column {
  std::string name;
  std::string unit;         // "s", "B", "GB/s", or "1" for a plain number; empty for text and flags
  std::vector<Cell> cells;  // all of one type
};

/// One cell of a row that is being made, with the name and the unit of its column.
struct Field {
  std::string_view name;
  Cell cell;
  std::string_view unit;
};

class Table {
 public:
  /// The first row sets the columns, and later rows must match them.
  void add_row(std::vector<Field> row);
  void add_column(Column column);

  std::size_t rows() const { return columns_.empty() ? 0 : columns_.front().cells.size(); }
  const std::vector<Column>& columns() const { return columns_; }
  /// Returns null if there is no such column.
  const Column* find(std::string_view name) const;

  /// The column must exist, here and in `set`.
  const Cell& at(std::string_view name, std::size_t row) const;
  void set(std::string_view name, std::size_t row, Cell cell);

 private:
  std::size_t index_of(std::string_view name) const;

  std::vector<Column> columns_;
};

/// Returns the table without the named columns.
Table without(const Table& table, const std::vector<std::string_view>& columns);

/// Returns a cell at full precision, or nothing for an undefined number.
std::string to_text(const Cell& cell);

/// Returns a cell as a number: 0 or 1 for a flag, and NaN for text.
double to_number(const Cell& cell);

}  // namespace podsim
