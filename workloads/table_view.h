// Which columns of results the terminal shows, and how. JSON, CSV and HDF5 always have them all.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace podsim {

struct ColumnView {
  std::string_view name;

  /// For an input, how it reads in the heading when all rows agree on it. "{}" stands for the value.
  std::string_view phrase;

  bool always = false;     // for a measure, whether it is shown even if it is empty or zero in every row
  std::string_view title;  // empty for the name without its unit
  std::string (*format)(double value) = nullptr;  // null for the usual form of the column's unit

  /// For an input that counts the chips used of each domain, the column of all that a domain has. A cell then reads
  /// "64 of 72", and the phrase has a "{}" for each number.
  std::string_view out_of;
};

/// A column that the table lacks is passed over.
struct TableView {
  std::vector<ColumnView> inputs;    // what ran
  std::vector<ColumnView> measures;  // what came of it
  std::string_view time = "time_s";  // the measure that gets a ~ in an approximate row
};

/// Returns the view of a collective's rows, which other kinds of workload start from.
TableView common_view();

/// Adds `columns` before the one named `next`.
void insert_before(std::vector<ColumnView>& view, std::string_view next, const std::vector<ColumnView>& columns);

void erase_column(std::vector<ColumnView>& view, std::string_view name);

/// Formats a share as a percentage: "93.5%".
std::string format_percent(double share);

}  // namespace podsim
