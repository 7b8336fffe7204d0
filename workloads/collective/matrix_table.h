// A square table of what each rank sends each other, with a row for each sender. It may have labels above and on the
// left.
#pragma once

#include <string>
#include <string_view>

#include "workloads/traffic/traffic.h"

namespace podsim {

Matrix parse_matrix(std::string_view text, const std::string& name);

/// In the plainest form, which reads back the same.
std::string format_matrix(const Matrix& matrix);

}  // namespace podsim
