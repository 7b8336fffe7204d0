// What a command prints: tables on standard output, and warnings and progress on standard error.
#pragma once

#include <cstddef>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "cli/interrupt_guard.h"
#include "cli/progress_line.h"
#include "core/table.h"
#include "settings/point.h"
#include "sweep/run_options.h"

namespace podsim {

/// One command has one console. It keeps the warnings, so that JSON output can carry them too.
class Console {
 public:
  /// Starts to show progress. From then on, Ctrl-C and SIGTERM end the work (see InterruptGuard). Returns options
  /// that report to this console, with the threads that `point` asks for.
  RunOptions start_work(const Point& point);

  /// Erases the progress bar, so that other text can be written.
  void clear_progress();

  void warn(const std::string& message);

  /// Writes a line to standard error that is neither a warning nor an error.
  void note(const std::string& message);

  /// Returns the stream for text that goes with a table, but would spoil JSON or CSV.
  static std::ostream& remarks(const Point& point);

  /// Prints a table in the point's `format`.
  void print(const Table& table, const Point& point);

  /// The same for the rows of a sweep that ran to its end. JSON then also says if rows failed. With the key
  /// `cheapest_within`, it prints only the rows that this picks. Returns the numbers of the rows that it printed.
  std::vector<std::size_t> print_results(const Table& results, const Point& point);

 private:
  void write(const Table& table, const Point& point, const std::optional<std::string>& failure);

  std::optional<InterruptGuard> guard_;
  std::optional<ProgressLine> line_;
  std::vector<std::string> warnings_;
};

/// Says on standard error how many rows could not finish, if any. Returns the command's exit status.
int report_failed_rows(const Table& results);

}  // namespace podsim
