#include "core/files/csv.h"

#include <cctype>

#include "core/error.h"
#include "core/names.h"
#include "core/quantity.h"

namespace podsim {
namespace {

constexpr std::size_t npos = std::string_view::npos;

bool is_all_digits(std::string_view text) {
  return std::ranges::all_of(text, [](char letter) { return letter >= '0' && letter <= '9'; });
}

/// Takes one record off the front of `text`. A cell in quotes may hold the separator, line ends and doubled quotes.
/// Returns no cells if a quote is never closed.
Cells take_record(std::string_view& text, char separator) {
  Cells cells;
  cells.reserve(4);
  cells.emplace_back();
  bool quoted = false;
  while (!text.empty()) {
    const char letter = text.front();
    text.remove_prefix(1);
    if (letter == '"' && quoted && text.starts_with('"')) {
      cells.back() += letter;
      text.remove_prefix(1);
    } else if (letter == '"' && (quoted || trim(cells.back()).empty())) {
      quoted = !quoted;
    } else if (letter == '\n' && !quoted) {
      break;
    } else if (letter == separator && !quoted) {
      cells.emplace_back();
    } else {
      cells.back() += letter;
    }
  }
  if (quoted) cells.clear();
  for (std::string& cell : cells) {
    if (is_all_digits(cell)) continue;
    for (const std::string_view no_break_space : {"\u00a0", "\u202f"}) {
      for (std::size_t at = cell.find(no_break_space); at != npos; at = cell.find(no_break_space, at)) {
        cell.replace(at, no_break_space.size(), " ");
      }
    }
    // A spreadsheet needs an apostrophe to keep "--ranks 8" from being a formula.
    cell = std::string(trim(std::string_view(cell).substr(cell.starts_with('\'') ? 1 : 0)));
  }
  return cells;
}

/// Returns whether `mark` could be a thousands separator in `number`: one to three digits come before it, and three
/// after each time it appears.
bool groups_thousands(std::string_view number, char mark) {
  const auto groups = split(number, std::string_view(&mark, 1));
  const auto is_group = [](std::string_view group) {
    return std::min(group.find_first_not_of("0123456789"), group.size()) == 3;
  };
  return groups.size() > 1 && !groups[0].empty() && groups[0].size() <= 3 && groups[0][0] != '0' &&
         groups[0].find_first_not_of("0123456789") == npos && std::all_of(groups.begin() + 1, groups.end(), is_group);
}

[[noreturn]] void refuse_ambiguous(std::string_view number) {
  throw InputError("{} is ambiguous; write it without a thousands separator, or with other than three decimals",
                   quote(number));
}

}  // namespace

std::optional<CsvHeader> find_header(std::string_view text, const std::function<bool(const CsvHeader&)>& fits) {
  constexpr std::size_t most_title_lines = 30;
  std::size_t start = 0;
  for (std::size_t line = 1; line <= most_title_lines + 1 && start < text.size(); ++line) {
    const std::size_t end = std::min(text.find('\n', start), text.size() - 1) + 1;
    for (const char separator : {',', ';', '\t', '|'}) {
      std::string_view rest = text.substr(start, end - start);
      CsvHeader header{separator, take_record(rest, separator), line, end};
      for (std::string& column : header.columns) {
        column = lower_case(column);
        // The micro sign, the Greek letter, and the micro sign in Latin-1.
        for (const std::string_view micro : {"\u00b5", "\u03bc", "\xb5"}) {
          for (std::size_t at = column.find(micro); at != npos; at = column.find(micro, at))
            column.replace(at, micro.size(), "u");
        }
        std::erase_if(column, [](unsigned char letter) { return std::isalnum(letter) == 0; });
      }
      if (fits(header)) return header;
    }
    start = end;
  }
  return std::nullopt;
}

std::optional<CsvColumn> find_column(const CsvHeader& header, const Names& names, const Names& units) {
  std::optional<CsvColumn> found;
  for (std::size_t index = 0; index < header.columns.size(); ++index) {
    const std::string& column = header.columns[index];
    for (const std::string_view name : names) {
      const std::string unit = column.starts_with(name) ? column.substr(name.size()) : "?";
      if (!unit.empty() && std::ranges::count(units, unit) == 0) continue;
      if (found)
        throw InputError("the columns {} and {} say the same; keep one", quote(header.columns[found->index]),
                         quote(column));
      found = {index, unit};
    }
  }
  return found;
}

void for_each_row(std::string_view text, const CsvHeader& header, std::string_view source,
                  const std::function<void(std::size_t line, const Cells&)>& visit) {
  const auto is_empty = [](const std::string& cell) { return cell.empty(); };
  const std::size_t columns = header.columns.size();
  text.remove_prefix(header.end);
  for (std::size_t line = header.line + 1; !text.empty();) {
    const std::string_view before = text;
    Cells cells = take_record(text, header.separator);
    try {
      if (cells.empty()) throw InputError("a quote is opened and never closed");
      const bool is_comment = before.starts_with("# ") ||
                              (before.starts_with('#') && std::all_of(cells.begin() + 1, cells.end(), is_empty));
      if (!is_comment && !std::ranges::all_of(cells, is_empty)) {
        if (columns > 0 && cells.size() > columns &&
            !std::all_of(cells.begin() + std::ssize(header.columns), cells.end(), is_empty)) {
          throw InputError("has {} cells for {} columns; put quotes round a cell that holds {}", cells.size(), columns,
                           quote(std::string(1, header.separator)));
        }
        cells.resize(std::max(cells.size(), columns));
        visit(line, cells);
      }
    } catch (const InputError& error) {
      throw InputError("{}:{}: {}", source, line, error.what());
    }
    line += std::ranges::count(before.substr(0, before.size() - text.size()), '\n');
  }
}

char decimal_mark_of(std::string_view cell) {
  if (is_all_digits(cell)) return 0;
  const std::size_t last = cell.find_last_of(".,");
  if (last == npos || cell.find_first_of("0123456789.,") != 0) return 0;
  if (!groups_thousands(cell, cell[last])) return cell[last];
  if (std::ranges::count(cell, cell[last]) == 1) return 0;
  return cell[last] == ',' ? '.' : ',';
}

std::string plain_number(std::string number, char decimal) {
  for (const char mark : {' ', '\'', ',', '.'}) {
    if (!groups_thousands(number, mark)) continue;
    if (std::ranges::count(number, mark) == 1 && (mark == ',' || mark == '.')) {
      if (mark == decimal || (decimal == 0 && mark == '.')) continue;
      if (decimal == 0 || decimal == either_mark) refuse_ambiguous(number);
    }
    std::erase(number, mark);
  }
  if (decimal != '.') std::ranges::replace(number, ',', '.');
  return number;
}

std::string plain_whole_number(std::string number, char decimal) {
  if (is_all_digits(number)) return number;
  const std::size_t mark = number.find_last_of(".,");
  if (mark == npos || decimal_mark_of(number) != 0) return plain_number(number, decimal_mark_of(number));
  if (!number.ends_with("000")) return plain_number(number, number[mark] == ',' ? '.' : ',');
  return plain_number(std::move(number), decimal == 0 ? either_mark : decimal);
}

Bytes parse_size_cell(std::string cell, char decimal) {
  const bool has_unit = !cell.empty() && std::isalpha(static_cast<unsigned char>(cell.back())) != 0;
  return parse_bytes(has_unit ? plain_number(std::move(cell), decimal) : plain_whole_number(std::move(cell), decimal));
}

}  // namespace podsim
