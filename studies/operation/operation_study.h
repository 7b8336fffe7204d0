// The study of `podsim ocs operate`, which runs each row's jobs and failures with optical switches and with static
// wiring. docs/operate.md describes the columns and the stored history.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/files/output_file.h"
#include "core/table.h"
#include "sweep/run_options.h"
#include "sweep/sweep.h"
#include "workloads/table_view.h"

namespace podsim::operation {

/// Checks every row of a sweep of complete settings (see operation_settings.h), and then runs them.
class OperationStudy {
 public:
  /// The study refers to the sweep.
  OperationStudy(const Sweep& sweep, const RunOptions& options, bool with_detail);

  const Table& rows() const { return rows_; }

  /// Writes the rows, their scenarios and any detail as a results file.
  void store(OutputFile& output) const;

 private:
  const Sweep& sweep_;
  Table rows_;
  std::vector<std::string> details_;  // by row, packed
};

/// Returns how the terminal shows the study's rows, or nothing if the table has other columns.
std::optional<TableView> operation_view(const Table& table);

}  // namespace podsim::operation
