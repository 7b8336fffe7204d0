// Reads CSV tables as people and spreadsheets save them: any usual separator, quoted cells, title and blank rows,
// decimal commas and thousands separators. A number that could be read in two ways is refused.
#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/names.h"
#include "core/units.h"

namespace podsim {

/// The cells of one row, unquoted and trimmed.
using Cells = std::vector<std::string>;

/// The row of a table that names its columns, and where that row is.
struct CsvHeader {
  char separator = ',';
  Cells columns;         // the names in lower case, letters and digits only
  std::size_t line = 0;  // counted from 1
  std::size_t end = 0;   // the offset in the text at which the next line starts

  /// Returns the index of the named column, or the number of columns if there is no such column.
  std::size_t find(std::string_view name) const { return std::ranges::find(columns, name) - columns.begin(); }
  bool has(std::string_view name) const { return find(name) < columns.size(); }
};

/// Tries each of the top lines of `text` with each separator, and returns the first header that `fits` accepts.
std::optional<CsvHeader> find_header(std::string_view text, const std::function<bool(const CsvHeader&)>& fits);

/// A column of a header, and the unit that its name gives, which may be empty.
struct CsvColumn {
  std::size_t index;
  std::string unit;
};

/// Finds the column that has one of `names`, perhaps followed by one of `units`. Throws an InputError if two do.
std::optional<CsvColumn> find_column(const CsvHeader& header, const Names& names, const Names& units);

/// Calls `visit` for each row after the header that is not blank or a comment. A short row is padded with empty cells.
/// A row with more filled cells than the header has columns is refused, unless the header has none. An InputError, from
/// `visit` too, gets `source` and the line number in front.
void for_each_row(std::string_view text, const CsvHeader& header, std::string_view source,
                  const std::function<void(std::size_t line, const Cells&)>& visit);

/// Returns the decimal mark, '.' or ',', that `cell` must be using, or 0 if the cell does not show which.
char decimal_mark_of(std::string_view cell);

/// Stands for the decimal mark of a table that may well use decimal commas, so that "1.500" is as ambiguous as "1,500".
inline constexpr char either_mark = '?';

/// Rewrites `number` without thousands separators and with a decimal point. `decimal` is the table's decimal mark, or 0
/// if that is unknown. Throws an InputError if the number is ambiguous.
std::string plain_number(std::string number, char decimal);

/// Like plain_number, for a number that must be whole: "1.500" is then 1500, while "1.000" may still be ambiguous.
std::string plain_whole_number(std::string number, char decimal);

/// Parses a cell that holds a size, with or without a unit. `decimal` is as for plain_number.
Bytes parse_size_cell(std::string cell, char decimal);

}  // namespace podsim
