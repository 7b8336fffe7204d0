#include "cli/study_run.h"

#include <iostream>

#include "cli/support.h"
#include "cli/terminal_table.h"
#include "core/error.h"
#include "core/quantity.h"
#include "sweep/batch.h"
#include "sweep/distributed/shared_sweep.h"
#include "sweep/identity.h"
#include "sweep/store/perfetto.h"
#include "sweep/store/results_reader.h"
#include "sweep/store/results_store.h"
#include "workloads/chakra/replay.h"
#include "workloads/chakra/replay_results.h"

namespace podsim {
namespace {

/// A flag overrides the file, whichever of the two names each uses.
bool wants_detail(const Invocation& invocation, const Sweep& sweep) {
  for (const Point& point : {Point(invocation.settings), sweep.point(0)}) {
    if (point.has("detail") && point.has("no_detail")) {
      throw InputError("{} and {} are both given; keep one", point.origin("detail"), point.origin("no_detail"));
    }
    if (point.has("detail")) return point.flag("detail");
    if (point.has("no_detail")) return !point.flag("no_detail");
  }
  return sweep.rows() == 1;
}

class StudyRun {
 public:
  StudyRun(const Invocation& invocation, std::vector<Settings> systems)
      : invocation_(invocation),
        study_(identity_of(systems)),
        sweep_(std::move(systems), [this](double share) { line_.show(share); }),
        point_(sweep_.point(0)),
        options_(options_for(point_, line_)),
        stores_detail_(wants_detail(invocation, sweep_) && point_.has("output")),
        harvester_(stores_detail_, point_.flag("explain")),
        rows_(no_rows_of(sweep_)),
        trace_(invocation.option("trace")) {
    study_ += fmt::format("detail = {}\n", stores_detail_);
    // The store warns from whichever thread finishes a row.
    options_.warn = [this](const std::string& message) {
      const std::lock_guard lock(line_mutex_);
      line_.warn(message);
    };
    options_.progress = [this](double share) {
      const std::lock_guard lock(line_mutex_);
      line_.show(share);
    };
  }

  int serve() {
    serve_sweep(*invocation_.communicator, study_, sweep_, options_, harvester_);
    return 0;
  }

  int run() {
    open_store();
    if (store_ && store_->is_complete()) {
      note_resumed(rows_.total());
      return present(read_results(point_.text("output")));
    }
    if (rows_.count() > 0) note_resumed(rows_.count());
    if (trace_) check_trace();
    SweepRun run(sweep_, options_, rows_);
    if (is_replay(point_)) {
      line_.clear();
      write_inventory(remarks(), inventory_of(point_));
    }
    std::optional<Table> results;
    try {
      simulate(run);
      results = run.finish();
      line_.clear();
      // Files are written before printing, which a closed pipe can end.
      if (store_) store_->finish(sweep_, *results, options_.threads.value_or(helpful_writers()));
      if (trace_) write_timeline();
    } catch (const Interrupted&) {
      salvage(store_ ? Table() : rows_.take());
      throw;
    } catch (...) {
      if (!results) results = rows_.take();
      salvage(*results);
      throw;
    }
    return present(*results);
  }

 private:
  bool is_one_run() const { return Batch(sweep_, 0).step == sweep_.rows(); }

  /// For what would spoil JSON or CSV.
  std::ostream& remarks() const { return point_.text("format") == "table" ? std::cout : std::cerr; }
  int helpful_writers() const { return sweep_.rows() < 100 ? 1 : available_threads(); }

  void open_store() {
    const bool resume =
        at_place("--resume", [&] { return parse_flag(invocation_.option("resume").value_or("false")); });
    if (point_.has("output")) {
      store_.emplace(StoreOptions{point_.text("output"), study_, resume, forced(invocation_), options_.warn}, rows_);
      return;
    }
    if (resume) throw InputError("--resume: needs -o FILE.h5, the output of the sweep to go on with");
    if (point_.flag("detail")) line_.warn(point_.origin("detail") + " has no effect without -o FILE.h5");
  }

  void note_resumed(std::size_t count) {
    std::cerr << fmt::format("Resuming: {} of {} rows are finished.\n", format_count(count),
                             format_count(rows_.total()));
    if (point_.flag("explain")) line_.warn(point_.origin("explain") + " leaves out the rows that were finished before");
    if (trace_ && count == rows_.total()) {
      line_.warn("--trace has no effect, since nothing is left to run");
      trace_.reset();
    }
  }

  void check_trace() const {
    if (!is_one_run()) {
      throw InputError("--trace records one run, but the lists give {} rows; give one value of each",
                       format_count(sweep_.rows()));
    }
    at_place("--trace", [&] { check_trace_path(*trace_, forced(invocation_)); });
  }

  void simulate(SweepRun& run) {
    const auto keep = [&](PointResult harvest) {
      const std::lock_guard lock(keep_mutex_);
      run.add(harvest.point);
      explanations_.merge(harvest.explanations);
      if (store_) store_->add(harvest.point);
    };
    const auto keep_own = [&](FinishedPoint point, const Fabric& fabric, std::span<const RowResult> results) {
      keep(harvester_.gather(std::move(point), fabric, results));
      if (trace_) timeline_ = timeline_of(point_, fabric, results);
    };
    const SweepShare own = run.share(harvester_.needs_detail() || trace_, keep_own);
    if (invocation_.communicator == nullptr || is_one_run()) {
      run_share(sweep_, own);
    } else {
      // It is said now, since mpirun passes nothing on after Ctrl-C.
      std::cerr << fmt::format("{} processes share the sweep.{}\n", invocation_.communicator->size(),
                               store_ ? " If it is stopped, run it again with --resume." : "");
      lead_sweep(*invocation_.communicator, study_, sweep_, run, own, keep);
    }
  }

  void write_timeline() {
    if (timeline_.sections.empty()) {
      line_.warn("--trace wrote nothing, since the run could not finish");
      return;
    }
    write_trace(*trace_, forced(invocation_), timeline_);
    if (timeline_.left_out > 0) line_.warn("--trace: " + describe_left_out(timeline_));
  }

  /// After a failure.
  void salvage(const Table& finished) {
    line_.clear();
    if (const auto advice = store_ ? store_->advice() : std::nullopt) std::cerr << "podsim: " << *advice << '\n';
    if (finished.rows() > 0) print(finished, point_);
    std::cout.flush();
  }

  int present(const Table& results) {
    store_.reset();
    print(results, point_);

    for (const auto& entry : explanations_) write_explanation(remarks(), results, entry.first, entry.second);
    return report_failed_rows(results);
  }

  const Invocation& invocation_;
  std::string study_;  // its identity
  ProgressLine line_;
  const Sweep sweep_;
  const Point point_;
  std::mutex line_mutex_;
  RunOptions options_;
  bool stores_detail_;
  Harvester harvester_;
  FinishedRows rows_;
  std::optional<std::string> trace_;
  std::optional<ResultsStore> store_;
  std::mutex keep_mutex_;
  std::map<std::size_t, Explanation> explanations_;
  RunTimeline timeline_;
};

}  // namespace

int run_study(const Invocation& invocation, std::vector<Settings> systems) {
  StudyRun study(invocation, std::move(systems));
  return invocation.communicator == nullptr || invocation.communicator->leads() ? study.run() : study.serve();
}

}  // namespace podsim
