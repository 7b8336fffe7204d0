// Where `-o` keeps a sweep: in a journal beside the results file while it runs, and in that file once it is whole.
// docs/sweeps.md gives the rules for what is already there.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "sweep/store/journal.h"
#include "sweep/sweep.h"

namespace podsim {

struct StoreOptions {
  std::filesystem::path path;
  std::string study;  // its identity
  bool resume = false;
  bool force = false;
  std::function<void(const std::string&)> warn;
};

class ResultsStore {
 public:
  /// Fills `rows` with those that are resumed. Throws an InputError if the path cannot be written, or is not free.
  ResultsStore(StoreOptions options, FinishedRows& rows);

  /// Whether the results file already holds this study, so that nothing is to be added.
  bool is_complete() const { return !journal_; }

  /// From one thread at a time. A failure is a RunError, here and in `finish`.
  void add(const FinishedPoint& point);
  void finish(const Sweep& sweep, const Table& results, int threads);

  /// How to go on after a failure; nothing if no row is kept.
  std::optional<std::string> advice() const;

 private:
  bool holds_this_study() const;
  void take_over(Journal::Contents found, FinishedRows& rows);
  void give_up(const Journal::Contents& found);

  StoreOptions options_;
  std::size_t total_;
  bool replace_;
  std::string discarding_;  // a warning for when it happens
  std::optional<Journal> journal_;
};

/// The rows of a results file, or of a journal, or else those so far of the sweep that is to write that file.
Table read_rows_so_far(const std::filesystem::path& path, const std::function<void(const std::string&)>& warn);

/// Throws an InputError that says how to go on, if there is only a journal.
void require_finished(const std::filesystem::path& path);

}  // namespace podsim
