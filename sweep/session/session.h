// A session runs one study from its settings to its finished rows: it resumes, shares the rows among processes, and
// writes the results file, the timeline and the schedule. It prints nothing. The command line and the C++ library both
// use it.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "sweep/distributed/communicator.h"
#include "sweep/run.h"
#include "sweep/store/point_result.h"
#include "sweep/store/results_store.h"
#include "sweep/timeline.h"
#include "workloads/msccl/schedule_export.h"
#include "workloads/workload_kind.h"

namespace podsim {

/// What a session takes besides the study. The study's own keys give `threads`, `output`, `detail` and `explain`.
struct SessionOptions {
  bool resume = false;                    // run only the rows that the output file's journal lacks
  bool force = false;                     // replace output files that exist
  std::optional<std::string> timeline;    // the file to write a timeline of the one run to
  std::optional<std::string> msccl_file;  // the file to write the schedule of the one run to
  Communicator* communicator = nullptr;   // null unless a launcher started several processes

  // The session calls these from one thread at a time.
  std::function<void(const std::string&)> warn = [](const std::string&) {};
  std::function<void(const std::string&)> note = [](const std::string&) {};  // news that is not a warning
  std::function<void(const Inventory&)> show_inventory;                      // may be empty
  Progress progress;                                                         // may be empty
};

struct SessionResults {
  Table rows;
  std::map<std::size_t, Explanation> explanations;  // by row; empty without `explain`
};

/// What is left of a run that was stopped, or that failed after it had begun.
struct Salvage {
  Table rows;                         // the finished rows that are worth printing
  std::optional<std::string> advice;  // how to go on, if a journal keeps rows
};

class Session {
 public:
  /// Each element of `systems` is one of `Study::systems`. Throws an InputError if they make no sweep.
  Session(std::vector<Settings> systems, SessionOptions options);

  /// The sweep's first point, for the keys that hold for the whole command.
  const Point& first_point() const { return point_; }

  /// Runs the sweep, alone or as the leader of several processes. Files are complete when it returns.
  SessionResults run();

  /// Runs the points that the leader deals to this process, which must be a worker.
  void serve();

  /// After `run` has thrown, returns what it had finished.
  const Salvage& salvage() const { return salvage_; }

  /// Whether the sweep is a single point, which processes cannot share.
  bool is_one_run() const;

 private:
  RunOptions thread_safe_options();
  void open_store();
  void note_resumed(std::size_t count);
  void check_timeline() const;
  void check_msccl_file() const;
  void simulate(SweepRun& run);
  void write_files(const Table& results);
  void write_timeline_file();
  void write_msccl_file();

  SessionOptions options_;
  std::string identity_;  // of the study; empty unless it is stored or shared
  const Sweep sweep_;
  const Point point_;
  std::mutex callback_mutex_;
  RunOptions run_options_;
  bool stores_detail_;
  PointResultMaker result_maker_;
  FinishedRows rows_;
  std::optional<ResultsStore> store_;

  std::mutex keep_mutex_;  // guards `store_` and `explanations_` while rows run
  std::map<std::size_t, Explanation> explanations_;
  RunTimeline timeline_;
  std::optional<msccl::ScheduleExport> schedule_;  // nothing unless a row that is to be exported has finished
  Salvage salvage_;
};

}  // namespace podsim
