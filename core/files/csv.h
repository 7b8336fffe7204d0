// Tables as people and spreadsheets save them: any usual separator, quoted cells, title and blank rows, decimal commas
// and thousands separators. What could be read two ways is refused.
#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/units.h"

namespace podsim {

using Cells = std::vector<std::string>;

struct CsvHeader {
  char separator = ',';
  Cells columns;  // in lower case, letters and digits only
  std::size_t line = 0;
  std::size_t end = 0;  // in the text

  std::size_t find(std::string_view name) const { return std::ranges::find(columns, name) - columns.begin(); }
  bool has(std::string_view name) const { return find(name) < columns.size(); }
};

/// The first of the top lines that fits, with the first separator by which it does.
std::optional<CsvHeader> find_header(std::string_view text, const std::function<bool(const CsvHeader&)>& fits);

/// For each row after the header that is not blank or a comment. A row has at least a cell for each column; if the
/// header has any, a longer row is refused. Errors get `source` and the line in front.
void for_each_row(std::string_view text, const CsvHeader& header, std::string_view source,
                  const std::function<void(std::size_t line, const Cells&)>& visit);

/// The decimal mark that a cell must be using, or 0 if it could be read otherwise.
char decimal_mark_of(std::string_view cell);

/// For a table that has not shown its decimal mark, where a point is as doubtful as a comma.
inline constexpr char either_mark = '?';

/// Without thousands separators, and with a decimal point. `decimal` is the table's mark, or 0 if it is unknown.
std::string plain_number(std::string number, char decimal);

/// The same where a mark before three digits can only group them, unless they are zeros.
std::string plain_whole_number(std::string number, char decimal);

Bytes parse_size_cell(std::string cell, char decimal);

}  // namespace podsim
