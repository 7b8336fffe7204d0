// One row of results while it is being filled in. The sweep makes the columns that every row has, and the workload then
// sets, adds and removes its own. docs/results.md describes the columns.
#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "core/names.h"
#include "core/table.h"

namespace podsim {

class Row {
 public:
  explicit Row(std::vector<Field> fields) : fields_(std::move(fields)) {}

  /// Replaces the value of a column, which must exist and have that type.
  void set(std::string_view column, Cell cell);

  /// Adds columns before the one named `next`, which must exist.
  void insert_before(std::string_view next, const std::vector<Field>& fields);

  void erase(const Names& columns);

  /// Moves the fields out, in order.
  std::vector<Field> take() { return std::move(fields_); }

 private:
  std::vector<Field>::iterator find(std::string_view column);

  std::vector<Field> fields_;
};

/// Returns a cell for a column of whole numbers.
inline Cell count_cell(std::uint64_t count) { return static_cast<std::int64_t>(count); }

inline Cell text_cell(std::string_view text) { return std::string(text); }

/// Returns size / time in GB/s, which is nccl-tests' algorithm bandwidth. It is undefined for a run that takes no time.
inline double algbw_of(double bytes, double time_s) { return time_s > 0 ? bytes / time_s / 1e9 : undefined; }

}  // namespace podsim
