#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "core/table.h"

namespace podsim {

struct FinishedRow {
  std::vector<Cell> cells;
  std::string detail;  // packed by whoever stores it; may be empty
};

/// The rows of one point, which finish together.
struct FinishedPoint {
  std::size_t first_row = 0;
  std::vector<FinishedRow> rows;
};

/// The rows of a sweep so far. They finish in any order.
class FinishedRows {
 public:
  /// Each column has one cell, which gives its type.
  FinishedRows(std::vector<Column> columns, std::size_t total);

  const std::vector<Column>& columns() const { return columns_; }
  std::size_t total() const { return finished_.size(); }
  std::size_t count() const { return count_; }
  bool has(std::size_t row) const { return finished_[row]; }

  /// Whether its rows are in range and have the columns' types.
  bool fits(const FinishedPoint& point) const;

  /// Keeps the cells, but not the detail.
  void add(const FinishedPoint& point);

  /// Those that have finished, in order. None are left here.
  Table take();

 private:
  std::vector<Column> columns_;
  std::vector<std::vector<Cell>> cells_;  // by column, then row, up to the last that has finished
  std::vector<bool> finished_;
  std::size_t count_ = 0;
};

}  // namespace podsim
