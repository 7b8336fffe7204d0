// The results of a sweep, collected as its rows finish.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "core/table.h"

namespace podsim {

/// The results of one row.
struct FinishedRow {
  std::vector<Cell> cells;  // by column
  std::string detail;       // further results, serialised by the code that stores them; may be empty
};

/// The consecutive rows of one point of a sweep, which finish together.
struct FinishedPoint {
  std::size_t first_row = 0;
  std::vector<FinishedRow> rows;
};

/// The rows of a sweep that have finished so far. They may be added in any order.
class FinishedRows {
 public:
  /// `total` is the number of rows in the whole sweep. Each of `columns` has one sample cell, which gives its type.
  FinishedRows(std::vector<Column> columns, std::size_t total);

  const std::vector<Column>& columns() const { return columns_; }
  std::size_t total() const { return finished_.size(); }
  std::size_t count() const { return count_; }
  bool has(std::size_t row) const { return finished_[row]; }

  /// Returns whether the point's rows are in range and their cells have the columns' types.
  bool fits(const FinishedPoint& point) const;

  /// Stores the cells of the point's rows, but not their detail.
  void add(const FinishedPoint& point);

  /// Moves the finished rows into a table, in row order, and leaves this object with none.
  Table take();

 private:
  std::vector<Column> columns_;
  std::vector<std::vector<Cell>> cells_;  // by column, then row, up to the last finished row
  std::vector<bool> finished_;            // by row
  std::size_t count_ = 0;                 // the number of finished rows
};

}  // namespace podsim
