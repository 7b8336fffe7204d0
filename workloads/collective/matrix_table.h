// Reads a square table of what each rank of an all-to-all sends each other. It has a row for each sender, and may have
// labels above and on the left, which give the ranks and the unit.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace podsim {

struct Matrix {
  std::string name;  // of its file
  std::uint32_t ranks = 0;
  std::vector<double> weights;  // row by row; they are bytes, unless `--size` rescales them
};

/// Throws an InputError that starts with `name` and the line.
Matrix parse_matrix(std::string_view text, const std::string& name);

/// Returns the matrix in the plainest form, which reads back the same.
std::string format_matrix(const Matrix& matrix);

}  // namespace podsim
