#include "workloads/collective/matrix_labels.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <numeric>
#include <set>

#include "core/error.h"
#include "core/files/size_unit.h"
#include "core/names.h"
#include "core/quantity.h"

namespace podsim {
namespace {

constexpr std::string_view label_digits = "0123456789";

bool is_label(const std::string& cell) { return cell.empty() || cell.find_first_of("0123456789.-+") != 0; }

/// Returns the runs of those characters of `text` that `is_kept` accepts.
Cells runs_in(std::string_view text, bool (*is_kept)(unsigned char)) {
  Cells runs(1);
  for (const char letter : text) {
    if (is_kept(letter)) runs.back() += letter;
    if (!is_kept(letter) && !runs.back().empty()) runs.emplace_back();
  }
  std::erase(runs, "");
  return runs;
}

Cells words_in_label(std::string_view label) {
  return runs_in(label, [](unsigned char letter) { return std::isalnum(letter) != 0; });
}

/// pandas writes ranks as "3.0" once a column of them has had a gap.
std::string_view without_point_zero(std::string_view label) {
  const bool is_number = label.ends_with(".0") && label.find_first_not_of(label_digits) == label.size() - 2;
  return label.substr(0, label.size() - (is_number ? 2 : 0));
}

/// The numbers in a label, such as 1 and 3 in "node1-gpu3".
using LabelNumbers = std::vector<std::uint64_t>;

LabelNumbers numbers_in_label(std::string_view label) {
  LabelNumbers numbers;
  for (const std::string& run :
       runs_in(without_point_zero(label), [](unsigned char letter) { return std::isdigit(letter) != 0; }))
    numbers.push_back(parse_count(run.substr(0, 18)));
  return numbers;
}

std::string without_digits(std::string_view written) {
  std::string label(without_point_zero(written));
  std::erase_if(label, [](unsigned char letter) { return std::isdigit(letter) != 0; });
  return lower_case(label);
}

/// Returns the cells' values if they are distinct whole numbers, and otherwise none.
std::set<std::uint64_t> distinct_numbers(const Cells& cells) {
  std::set<std::uint64_t> numbers;
  for (const std::string& written : cells) {
    const std::string_view cell = without_point_zero(written);
    const bool is_whole =
        !cell.empty() && cell.size() < 10 && cell.find_first_not_of(label_digits) == std::string::npos;
    if (!is_whole || !numbers.insert(parse_count(cell)).second) return {};
  }
  return numbers;
}

bool is_run_from(const std::set<std::uint64_t>& numbers, std::uint64_t first) {
  return !numbers.empty() && *numbers.begin() == first && *numbers.rbegin() + 1 == first + numbers.size();
}

/// Returns whether the cells are the numbers from 0 or from 1, in any order.
bool numbers_the_ranks(const Cells& cells) {
  const std::set<std::uint64_t> numbers = distinct_numbers(cells);
  return is_run_from(numbers, 0) || is_run_from(numbers, 1);
}

Cells filled(Cells cells) {
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

Cells first_cells(std::span<const MatrixLine> lines) {
  Cells cells;
  for (const MatrixLine& line : lines) cells.push_back(line.cells.front());
  return cells;
}

bool has_named_rows(const std::vector<MatrixLine>& lines) {
  return is_label(lines.back().cells.front()) && !lines.back().cells.front().empty();
}

/// Returns whether the first line labels the columns with bare numbers. It must not be taken for a row of values whose
/// diagonal is empty, so an empty corner counts only if the rows have such labels too.
bool starts_with_numbers(const std::vector<MatrixLine>& lines) {
  const Cells top = filled(lines.front().cells);
  if (!is_label(top.front())) return lines.size() == top.size() + 1 && numbers_the_ranks(top);
  std::set<std::uint64_t> columns = distinct_numbers({top.begin() + 1, top.end()});
  if (columns.empty()) return false;
  if (has_named_rows(lines)) return top.front().empty() || lines.size() == lines.back().cells.size();
  std::set<std::uint64_t> rows = distinct_numbers(first_cells(std::span(lines).subspan(1)));
  if (rows == columns) return true;
  if (rows.empty()) return false;
  columns.merge(rows);  // which leaves in `rows` the numbers that both have
  const bool has_empty_diagonal = lines[1].cells.size() < 2 || lines[1].cells[1].empty();
  if (rows.empty()) return !has_empty_diagonal && is_run_from(columns, 0);
  return !top.front().empty() || is_run_from(columns, 0);
}

/// Returns the unit that a line names, or 0.
double unit_on(const Cells& cells) {
  for (const std::string& cell : cells) {
    if (const double unit = size_unit_in(cell); unit > 0) return unit;
  }
  return 0;
}

bool names_receiver(std::string_view label) {
  const Cells words = runs_in(label, [](unsigned char letter) { return std::isalpha(letter) != 0; });
  return !words.empty() &&
         find_name(words.front(), {"dst", "dest", "destination", "to", "receiver", "recv", "target", "dstrank"});
}

void check_labels(const Cells& top, const Cells& left) {
  const Names above(top.begin(), top.end());
  if (find_name("src", above) && find_name("dst", above))
    throw InputError("is a traffic table; run it with `podsim replay`");
  for (const Names& labels : {above, Names(left.begin(), left.end())}) {
    for (const std::string_view total : {"total", "sum", "all", "grand total"}) {
      if (find_name(total, labels)) throw InputError("leave out the totals");
    }
  }
  if (!left.empty() && names_receiver(left.front()))
    throw InputError("the label {} makes each row a receiver; give each sender a row", quote(left.front()));
  if (!top.empty() && !left.empty() && names_receiver(top.front())) {
    throw InputError("the corner {} may mean that each row is a receiver; give each sender a row, and write src there",
                     quote(top.front()));
  }
}

/// Returns whether each label is the same text with other numbers in it.
bool differ_by_numbers(const Cells& labels) {
  return std::ranges::all_of(labels, [&](const std::string& label) {
    return !numbers_in_label(label).empty() && without_digits(label) == without_digits(labels.front());
  });
}

/// Ranks the labels of both axes by their numbers. A rank may lack a row or a column, as in a pivot table.
void rank_by_numbers(const Cells& left, const Cells& above, MatrixLayout& layout) {
  std::map<LabelNumbers, std::uint32_t> ranks;
  for (const Cells* labels : {&left, &above}) {
    for (const std::string& label : *labels) ranks[numbers_in_label(label)];
  }
  const Cells words = words_in_label(without_digits(above.front()));
  const bool are_ranks = words.empty() || find_name(words.front(), {"rank", "gpu", "chip", "npu", "tpu", "dst", "r"});
  const LabelNumbers& first = ranks.begin()->first;
  for (auto& entry : ranks) {
    if (are_ranks && first.size() == 1 && entry.first.front() != first.front() + layout.ranks) {
      throw InputError("the labels skip from {} to {}; give every rank a row or a column, with zeros if it is idle",
                       first.front() + layout.ranks - 1, entry.first.front());
    }
    entry.second = layout.ranks++;
  }
  for (const std::string& label : left) layout.senders.push_back(ranks.at(numbers_in_label(label)));
  for (const std::string& label : above) layout.receivers.push_back(ranks.at(numbers_in_label(label)));
}

/// Ranks the labels in the order of the longer axis, the rows if they are alike, and matches the other axis by name.
void rank_by_names(const Cells& left, const Cells& above, MatrixLayout& layout) {
  std::map<std::string, std::uint32_t> ranks;
  for (const std::string& label : above.size() > left.size() ? above : left)
    ranks.try_emplace(lower_case(label), layout.ranks++);
  const auto is_known = [&](const std::string& label) { return ranks.contains(lower_case(label)); };
  const auto rank_all = [&](const Cells& labels, std::vector<std::uint32_t>& ranked) {
    // Axes may have different words for the same ranks, as in "from a" and "to a".
    const bool by_position = labels.size() == layout.ranks && std::ranges::none_of(labels, is_known);
    for (const std::string& label : labels) {
      if (!by_position && !is_known(label))
        throw InputError("the label {} is not on the other axis; label the rows and the columns alike", quote(label));
      ranked.push_back(by_position ? static_cast<std::uint32_t>(ranked.size()) : ranks.at(lower_case(label)));
    }
  };
  rank_all(left, layout.senders);
  rank_all(above, layout.receivers);
}

void require_distinct(const Cells& labels, const std::vector<std::uint32_t>& ranks) {
  std::set<std::uint32_t> seen;
  for (std::size_t index = 0; index < ranks.size(); ++index) {
    if (!seen.insert(ranks[index]).second)
      throw InputError("the label {} is used twice; give each rank one row and one column", quote(labels[index]));
  }
}

/// Returns the labels of the columns of values, given the line above them. A line that does not fit is a title.
Cells column_labels(Cells top, const std::vector<MatrixLine>& rows, bool has_left) {
  std::size_t least = 0;
  std::size_t most = 0;
  for (const MatrixLine& row : rows) {
    least = std::max(least, filled(row.cells).size());
    most = std::max(most, row.cells.size());
  }
  // A table with spaces between its cells may have no corner.
  const bool lacks_corner = !top.empty() && !top.front().empty() && top.size() == rows.size() && top.size() == least;
  if (has_left && !top.empty() && !lacks_corner) top.erase(top.begin());
  const bool fits = top.size() >= least && top.size() <= most && (has_left || top.size() == rows.size());
  return fits && std::ranges::count(top, "") == 0 ? top : Cells();
}

/// Returns the rows' first cells if they are labels, given the line above them, and otherwise none.
Cells row_labels(const Cells& top, const std::vector<MatrixLine>& rows) {
  Cells left = first_cells(rows);
  const bool has_corner = top.size() > 1 && (top.front().empty() || !differ_by_numbers(top)) &&
                          differ_by_numbers({top.begin() + 1, top.end()});
  const bool is_wide =
      std::ranges::any_of(rows, [&](const auto& row) { return filled(row.cells).size() == rows.size() + 1; });
  const bool are_numbers = !distinct_numbers(left).empty() && (has_corner || (is_wide && numbers_the_ranks(left)));
  if (!has_named_rows(rows) && !are_numbers) left.clear();
  return left;
}

}  // namespace

MatrixLayout take_labels(std::vector<MatrixLine>& lines, const std::string& name) {
  const auto body = std::ranges::find_if_not(
      lines, [](const MatrixLine& row) { return row.cells.size() < 2 || std::ranges::all_of(row.cells, is_label); });
  std::vector<MatrixLine> headings(lines.begin(), body);
  lines.erase(lines.begin(), body);
  if (lines.size() < 2) return {};
  if (starts_with_numbers(lines)) {
    headings.push_back(std::move(lines.front()));
    lines.erase(lines.begin());
  }

  MatrixLayout layout;
  MatrixLine top{lines.front().line};
  for (const MatrixLine& heading : headings) {
    if (filled(heading.cells).size() > 1) top = {heading.line, filled(heading.cells)};
    const double unit = at_place(fmt::format("{}:{}", name, heading.line), [&] { return unit_on(heading.cells); });
    if (unit > 0) layout.unit_bytes = unit;
  }
  at_place(fmt::format("{}:{}", name, top.line), [&] {
    Cells left = row_labels(top.cells, lines);
    check_labels(top.cells, left);
    for (MatrixLine& row : std::span(lines).first(left.size())) row.cells.erase(row.cells.begin());

    Cells above = column_labels(top.cells, lines, !left.empty());
    if (left.empty()) left = above;
    if (above.empty()) above = left;
    if (left.empty()) {
      layout.ranks = static_cast<std::uint32_t>(lines.size());
      layout.senders.resize(lines.size());
      std::iota(layout.senders.begin(), layout.senders.end(), 0);
      layout.receivers = layout.senders;
      return;
    }
    const bool are_numbered = differ_by_numbers(left) && differ_by_numbers(above) &&
                              numbers_in_label(left.front()).size() == numbers_in_label(above.front()).size();
    (are_numbered ? rank_by_numbers : rank_by_names)(left, above, layout);
    require_distinct(left, layout.senders);
    require_distinct(above, layout.receivers);
  });
  return layout;
}

}  // namespace podsim
