#include "workloads/collective/matrix_table.h"

#include <cctype>
#include <span>

#include "core/error.h"
#include "core/files/csv.h"
#include "core/limits.h"
#include "core/names.h"
#include "core/quantity.h"

namespace podsim {
namespace {

struct MatrixLine {
  std::size_t line;
  Cells cells;
};

bool is_label(const std::string& cell) { return cell.empty() || cell.find_first_of("0123456789.-+") != 0; }

/// From the last line, which cannot be a title. Beside another separator, a comma is a decimal mark.
char separator_of(std::string_view text) {
  const std::string_view rest = text.substr(0, text.find_last_not_of(" \t\r\n,;") + 1);
  const std::string_view last = rest.substr(rest.rfind('\n') + 1);
  for (const char separator : {';', '\t', '|', ','}) {
    if (last.find(separator) != std::string_view::npos) return separator;
  }
  return ' ';
}

/// Whether the cells count up from 0 or 1.
bool counts_up(const Cells& cells) {
  const std::size_t first = cells.front() == "1" ? 1 : 0;
  for (std::size_t index = 0; index < cells.size(); ++index) {
    if (cells[index] != std::to_string(first + index)) return false;
  }
  return true;
}

/// Labels are not read, so they must not say anything but the order.
void check_labels(const MatrixLine& top, const Cells& left, const std::string& name) {
  Names above(top.cells.begin(), top.cells.end());
  std::erase(above, "");
  if (find_name("src", above) && find_name("dst", above))
    throw InputError("{} is a traffic table; run it with `podsim replay`", name);
  for (const Names& labels : {above, Names(left.begin(), left.end())}) {
    if (find_name("total", labels) || find_name("sum", labels)) throw InputError("{}: leave out the totals", name);
  }
  if (left.empty() || above.size() < left.size()) return;
  const auto columns = std::span(above).last(left.size());
  if (std::ranges::is_permutation(columns, left) && !std::ranges::equal(columns, left)) {
    throw InputError("{}:{}: the columns are not in the order of the rows; sort both by rank", name, top.line);
  }
}

void drop_labels(std::vector<MatrixLine>& rows, const std::string& name) {
  const auto is_title = [](const MatrixLine& row) {
    return row.cells.size() < 2 || std::ranges::all_of(row.cells, is_label);
  };
  const auto body = std::ranges::find_if_not(rows, is_title);
  MatrixLine top = body == rows.begin() ? MatrixLine{} : body[-1];
  rows.erase(rows.begin(), body);
  if (rows.size() < 2) return;
  const bool named_rows = is_label(rows.back().cells.front()) && !rows.back().cells.front().empty();
  const bool has_corner =
      is_label(rows.front().cells.front()) && counts_up({rows.front().cells.begin() + 1, rows.front().cells.end()});
  const std::size_t width = rows.back().cells.size();
  if (has_corner ? rows.size() == width : rows.size() == width + 1 && counts_up(rows.front().cells)) {
    top = rows.front();
    rows.erase(rows.begin());
  }

  Cells left;
  for (const MatrixLine& row : rows) left.push_back(row.cells.front());
  if (!named_rows && (width != rows.size() + 1 || !counts_up(left))) left.clear();
  check_labels(top, left, name);
  for (MatrixLine& row : std::span(rows).first(left.size())) row.cells.erase(row.cells.begin());
}

double parse_weight(const std::string& cell, char decimal) {
  if (cell.empty()) return 0;
  if (std::isalpha(static_cast<unsigned char>(cell.back())) != 0) return parse_size_cell(cell, decimal).real();
  const double weight = parse_number(plain_number(cell, decimal));
  if (weight > static_cast<double>(limits::buffer_bytes))
    throw InputError("{} is past the limit of 1 PiB", quote(cell));
  return weight;
}

}  // namespace

Matrix parse_matrix(std::string_view text, const std::string& name) {
  const char separator = separator_of(text);
  std::vector<MatrixLine> rows;
  char decimal = 0;
  for_each_row(text, {separator}, name, [&](std::size_t line, Cells cells) {
    if (separator == ' ') std::erase(cells, "");
    rows.push_back({line, std::move(cells)});
  });
  drop_labels(rows, name);
  for (const MatrixLine& row : rows) {
    for (const std::string& cell : row.cells) decimal = decimal == 0 ? decimal_mark_of(cell) : decimal;
  }

  if (decimal == 0 && separator == ';') decimal = either_mark;

  Matrix matrix{name, static_cast<std::uint32_t>(rows.size())};
  for (MatrixLine& row : rows) {
    while (row.cells.size() > rows.size() && row.cells.back().empty()) row.cells.pop_back();
    if (row.cells.size() != rows.size()) {
      throw InputError("{}:{}: has {} values, but the matrix has {} rows and must be square", name, row.line,
                       row.cells.size(), rows.size());
    }
    at_place(fmt::format("{}:{}", name, row.line), [&] {
      for (const std::string& cell : row.cells) matrix.weights.push_back(parse_weight(cell, decimal));
    });
  }
  if (rows.size() < 2 || std::ranges::max(matrix.weights) < 1e-100) {
    throw InputError("{}: has no traffic; write a row of numbers for each sender, with one for each receiver", name);
  }
  return matrix;
}

std::string format_matrix(const Matrix& matrix) {
  std::string text;
  for (std::size_t index = 0; index < matrix.weights.size(); ++index) {
    text += fmt::format("{}{}", matrix.weights[index], (index + 1) % matrix.ranks == 0 ? '\n' : ',');
  }
  return text;
}

}  // namespace podsim
