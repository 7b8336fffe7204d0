// Reads a table of measurements, as CSV or as a spreadsheet saves it. A row is `podsim run --system SYSTEM FLAGS
// --collective COLLECTIVE --size SIZE_BYTES`, measured at `time_us`.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "studies/calibration/measurements.h"

namespace podsim {

/// The rows that agree in all but size and time. A cell is empty where the table lacks its column.
struct TableSeries {
  std::size_t line = 0;  // of the first of the rows
  std::string name;
  std::string system;
  std::string flags;  // as written, for `read_flags_cell`
  std::string collective;
  std::vector<Measurement> points;
};

/// Whether one of the text's first lines is a table's header.
bool is_measurement_table(std::string_view text);

/// Throws an InputError that starts with `source` and the line.
std::vector<TableSeries> read_measurement_table(std::string_view text, std::string_view source);

/// Returns the keys of a cell such as "--ranks 16 --algorithm ring".
Settings read_flags_cell(std::string_view cell);

}  // namespace podsim
