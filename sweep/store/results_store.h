// Where `-o` keeps a sweep: in a journal beside the results file while it runs, and in that file once it is whole.
// docs/sweeps.md gives the rules for what is already there.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "sweep/store/journal.h"
#include "sweep/sweep.h"

namespace podsim {

struct StoreOptions {
  std::filesystem::path path;  // of the results file
  std::string identity;        // of the study (see identity.h)
  bool resume = false;         // go on with the rows that a journal of the same study holds
  bool force = false;          // replace a results file, or a journal of another study
  std::function<void(const std::string&)> warn;
};

/// Holds the journal, and its lock, for as long as a sweep runs.
class ResultsStore {
 public:
  /// Fills `rows` with those that are resumed. Throws an InputError if the path cannot be written, or is not free.
  ResultsStore(StoreOptions options, FinishedRows& rows);

  /// Whether the results file already holds this study, so that nothing is to be added.
  bool is_complete() const { return !journal_; }

  /// Appends a point to the journal. Call it from one thread at a time. A failure is a RunError.
  void add(const FinishedPoint& point);

  /// Writes the results file, and removes the journal. A failure is a RunError.
  void finish(const Sweep& sweep, const Table& results, int threads);

  /// Returns how to go on after a failure, or nothing if the journal keeps no row.
  std::optional<std::string> advice() const;

 private:
  bool holds_this_study() const;

  /// Resumes from a journal that was found. Throws an InputError unless it is of this study and this podsim.
  void resume_from(Journal::Contents found, FinishedRows& rows);

  /// Throws an InputError unless the rows of a journal that was found may be discarded.
  void prepare_to_discard(const Journal::Contents& found);

  StoreOptions options_;
  std::size_t total_;            // the sweep's rows
  bool replace_;                 // whether an existing results file may be replaced
  std::string discard_warning_;  // given when the first new row overwrites an earlier journal
  std::optional<Journal> journal_;
};

/// Returns the rows of a results file or of a journal. If the file is not written yet, it returns its journal's rows.
Table read_rows_so_far(const std::filesystem::path& path, const std::function<void(const std::string&)>& warn);

/// Throws an InputError if the name promises another format than HDF5. That is a slip, and the file may be an input.
void check_results_name(const std::filesystem::path& path);

/// Throws an InputError that says how to go on, if there is only a journal.
void require_finished(const std::filesystem::path& path);

}  // namespace podsim
