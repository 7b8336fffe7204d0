#include "workloads/collective/matrix_table.h"

#include <cctype>

#include "core/error.h"
#include "core/files/csv.h"
#include "core/files/foreign_formats.h"
#include "core/files/size_unit.h"
#include "core/limits.h"
#include "core/names.h"
#include "core/quantity.h"
#include "workloads/collective/matrix_labels.h"

namespace podsim {
namespace {

/// From the last line, which cannot be a title. Beside another separator, a comma is a decimal mark.
char separator_of(std::string_view text) {
  const std::string_view rest = text.substr(0, text.find_last_not_of(" \t\r\n,;") + 1);
  const std::string_view last = rest.substr(rest.rfind('\n') + 1);
  for (const char separator : {';', '\t', '|', ','}) {
    if (last.find(separator) != std::string_view::npos) return separator;
  }
  return ' ';
}

double parse_weight(const std::string& cell, char decimal, double unit_bytes) {
  if (cell.empty()) return 0;
  if (std::isalpha(static_cast<unsigned char>(cell.back())) != 0) return parse_size_cell(cell, decimal).real();
  const double weight = parse_number(plain_number(cell, decimal)) * unit_bytes;
  if (weight > static_cast<double>(limits::buffer_bytes))
    throw InputError("{} is past the limit of 1 PiB", quote(cell));
  return weight;
}

/// Drops the empty cells past the last column, and throws an InputError unless the rest are one size for each column.
void check_row(MatrixLine& row, std::size_t columns, const std::string& name) {
  while (row.cells.size() > columns && row.cells.back().empty()) row.cells.pop_back();
  for (const std::string& cell : row.cells) {
    if (cell.empty() || std::isalpha(static_cast<unsigned char>(cell.front())) == 0) continue;
    throw InputError("{}:{}: {} is not a size; a matrix has labels only in its first row and its first column", name,
                     row.line, quote(cell));
  }
  if (row.cells.size() != columns) {
    throw InputError("{}:{}: has {} values, but the matrix has {} ranks and must be square", name, row.line,
                     row.cells.size(), columns);
  }
}

Matrix read_matrix(std::string_view text, const std::string& name) {
  const char separator = separator_of(text);
  std::vector<MatrixLine> rows;
  char decimal = 0;
  for_each_row(text, {separator}, name, [&](std::size_t line, Cells cells) {
    if (separator == ' ') std::erase(cells, "");
    rows.push_back({line, std::move(cells)});
  });
  MatrixLayout layout = take_labels(rows, name);
  // numpy writes a header as a comment.
  if (layout.unit_bytes == 1 && text.starts_with('#')) {
    const double unit = at_place(name + ":1", [&] { return size_unit_in(text.substr(0, text.find('\n'))); });
    if (unit > 0) layout.unit_bytes = unit;
  }
  for (const MatrixLine& row : rows) {
    for (const std::string& cell : row.cells) decimal = decimal == 0 ? decimal_mark_of(cell) : decimal;
  }

  if (decimal == 0 && separator == ';') decimal = either_mark;

  // Each row is checked before the matrix is allocated, so that its size is bounded by the file's.
  const std::size_t columns = layout.receivers.size();
  for (MatrixLine& row : std::span(rows).first(layout.senders.size())) {
    check_row(row, columns, name);
  }
  if (layout.ranks > std::max<std::size_t>(1024, 2 * std::min(columns, rows.size()))) {
    throw InputError("{}: has {} rows and {} columns for {} ranks; give every rank a row and a column", name,
                     rows.size(), columns, layout.ranks);
  }
  Matrix matrix{name, layout.ranks, std::vector<double>(std::size_t{layout.ranks} * layout.ranks)};
  for (std::size_t row = 0; row < layout.senders.size(); ++row) {
    at_place(fmt::format("{}:{}", name, rows[row].line), [&] {
      for (std::size_t column = 0; column < columns; ++column) {
        matrix.weights[std::size_t{layout.senders[row]} * layout.ranks + layout.receivers[column]] =
            parse_weight(rows[row].cells[column], decimal, layout.unit_bytes);
      }
    });
  }
  if (layout.ranks < 2 || std::ranges::max(matrix.weights) < 1e-100) {
    throw InputError("{}: has no traffic; write a row of numbers for each sender, with one for each receiver", name);
  }
  return matrix;
}

}  // namespace

Matrix parse_matrix(std::string_view text, const std::string& name) {
  return naming_foreign_format(text, name, "a matrix is a square table in CSV, with a row for each sender",
                               [&] { return read_matrix(text, name); });
}

std::string format_matrix(const Matrix& matrix) {
  std::string text;
  for (std::size_t index = 0; index < matrix.weights.size(); ++index) {
    text += fmt::format("{}{}", matrix.weights[index], (index + 1) % matrix.ranks == 0 ? '\n' : ',');
  }
  return text;
}

}  // namespace podsim
