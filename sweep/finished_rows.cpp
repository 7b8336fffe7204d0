#include "sweep/finished_rows.h"

#include <algorithm>

#include "core/error.h"

namespace podsim {

FinishedRows::FinishedRows(std::vector<Column> columns, std::size_t total)
    : columns_(std::move(columns)), cells_(columns_.size()), finished_(total) {
  for (std::vector<Cell>& cells : cells_) cells.reserve(total);
}

bool FinishedRows::fits(const FinishedPoint& point) const {
  const auto same_type = [](const Cell& cell, const Column& column) { return cell.index() == column.cells[0].index(); };
  const auto matches = [&](const FinishedRow& row) { return std::ranges::equal(row.cells, columns_, same_type); };
  return point.first_row < total() && point.rows.size() <= total() - point.first_row &&
         std::ranges::all_of(point.rows, matches);
}

void FinishedRows::add(const FinishedPoint& point) {
  ensure(fits(point), "a row does not match its table");
  std::size_t row = point.first_row;
  for (const FinishedRow& finished : point.rows) {
    for (std::size_t column = 0; column < cells_.size(); ++column) {
      if (row >= cells_[column].size()) cells_[column].resize(row + 1);
      cells_[column][row] = finished.cells[column];
    }
    if (!finished_[row]) ++count_;
    finished_[row++] = true;
  }
}

Table FinishedRows::take() {
  Table table;
  for (std::size_t column = 0; column < cells_.size(); ++column) {
    std::vector<Cell> cells = std::exchange(cells_[column], {});
    std::size_t kept = 0;
    for (std::size_t row = 0; row < cells.size(); ++row) {
      if (finished_[row] && kept++ != row) cells[kept - 1] = std::move(cells[row]);
    }
    cells.resize(kept);
    table.add_column({columns_[column].name, columns_[column].unit, std::move(cells)});
  }
  finished_.assign(total(), false);
  count_ = 0;
  return table;
}

}  // namespace podsim
