// Tells a matrix's labels from its values, and works out what they say: each row's and column's rank, and the unit.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/files/csv.h"

namespace podsim {

/// A line of a matrix's file that is not blank.
struct MatrixLine {
  std::size_t line = 0;
  Cells cells;
};

/// What a matrix's labels say.
struct MatrixLayout {
  std::uint32_t ranks = 0;
  std::vector<std::uint32_t> senders;    // the rank of each row
  std::vector<std::uint32_t> receivers;  // the rank of each column
  double unit_bytes = 1;                 // of a value that has no unit of its own
};

/// Removes the titles and labels from `lines`, which then hold only values, and returns what they said. Labels with
/// numbers are ranked by those. Others keep the order of the rows, and columns are matched to them by name. Throws an
/// InputError that starts with `name` if the labels could be read in two ways.
MatrixLayout take_labels(std::vector<MatrixLine>& lines, const std::string& name);

}  // namespace podsim
