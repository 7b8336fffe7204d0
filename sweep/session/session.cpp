#include "sweep/session/session.h"

#include <utility>

#include "core/error.h"
#include "sweep/batch.h"
#include "sweep/distributed/shared_sweep.h"
#include "sweep/identity.h"
#include "sweep/store/perfetto.h"
#include "sweep/store/results_reader.h"
#include "workloads/registry.h"

namespace podsim {
namespace {

/// A flag overrides the study file, whichever of `detail` and `no_detail` each uses.
bool wants_detail(const Sweep& sweep) {
  const Point point = sweep.point(0);
  for (const Source source : {Source::flag, Source::file}) {
    const auto is_given = [&](std::string_view key) { return point.has(key) && point.find(key)->source == source; };
    if (is_given("detail") && is_given("no_detail")) {
      throw InputError("{} and {} are both given; keep one", point.origin("detail"), point.origin("no_detail"));
    }
    if (is_given("detail")) return point.flag("detail");
    if (is_given("no_detail")) return !point.flag("no_detail");
  }
  return sweep.rows() == 1;
}

}  // namespace

Session::Session(std::vector<Settings> systems, SessionOptions options)
    : options_(std::move(options)),
      identity_(options_.communicator != nullptr || systems.front().contains("output") ? identity_of(systems) : ""),
      sweep_(std::move(systems), options_.progress),
      point_(sweep_.point(0)),
      run_options_(thread_safe_options()),
      stores_detail_(wants_detail(sweep_) && point_.has("output")),
      result_maker_(stores_detail_, point_.flag("explain")),
      rows_(no_rows_of(sweep_)) {
  if (!identity_.empty()) identity_ += fmt::format("detail = {}\n", stores_detail_);
}

/// The store warns from whichever thread finishes a row, so the callbacks need a lock.
RunOptions Session::thread_safe_options() {
  return {threads_of(point_),
          [this](const std::string& message) {
            const std::lock_guard lock(callback_mutex_);
            options_.warn(message);
          },
          [this](double share) {
            const std::lock_guard lock(callback_mutex_);
            if (options_.progress) options_.progress(share);
          }};
}

void Session::serve() { serve_sweep(*options_.communicator, identity_, sweep_, run_options_, result_maker_); }

SessionResults Session::run() {
  open_store();
  if (store_ && store_->is_complete()) {
    note_resumed(rows_.total());
    return {read_results(point_.text("output"))};
  }
  if (rows_.count() > 0) note_resumed(rows_.count());
  if (options_.timeline) check_timeline();
  if (options_.msccl_file) check_msccl_file();

  SweepRun run(sweep_, run_options_, rows_);
  if (const auto inventory = kind_of(point_).inventory; inventory != nullptr && options_.show_inventory)
    options_.show_inventory(inventory(point_));
  std::optional<Table> results;
  try {
    simulate(run);
    results = run.finish();
    write_files(*results);
  } catch (const Interrupted&) {
    salvage_ = store_ ? Salvage{{}, store_->advice()} : Salvage{rows_.take()};
    throw;
  } catch (...) {
    salvage_ = {results ? std::move(*results) : rows_.take(), store_ ? store_->advice() : std::nullopt};
    throw;
  }
  store_.reset();
  return {std::move(*results), std::move(explanations_)};
}

bool Session::is_one_run() const { return rows_per_point(point_) == sweep_.rows(); }

void Session::open_store() {
  if (point_.has("output")) {
    store_.emplace(StoreOptions{point_.text("output"), identity_, options_.resume, options_.force, run_options_.warn},
                   rows_);
    return;
  }
  if (options_.resume) throw InputError("--resume: needs -o FILE.h5, the output of the sweep to go on with");
  if (point_.flag("detail")) options_.warn(point_.origin("detail") + " has no effect without -o FILE.h5");
}

void Session::note_resumed(std::size_t count) {
  options_.note(fmt::format("Resuming: {} of {} rows are finished.", format_count(count), format_count(rows_.total())));
  if (point_.flag("explain"))
    options_.warn(point_.origin("explain") + " leaves out the rows that were finished before");
  if (options_.timeline && count == rows_.total()) {
    options_.warn("--trace has no effect, since nothing is left to run");
    options_.timeline.reset();
  }
  if (options_.msccl_file && count == rows_.total()) {
    options_.warn("--export has no effect, since nothing is left to run");
    options_.msccl_file.reset();
  }
}

void Session::check_timeline() const {
  if (!is_one_run()) {
    throw InputError("--trace records one run, but the lists give {} rows; give one value of each",
                     format_count(sweep_.rows()));
  }
  at_place("--trace", [&] { check_timeline_path(*options_.timeline, options_.force); });
}

void Session::check_msccl_file() const {
  if (!is_one_run()) {
    throw InputError("--export writes one schedule, but the lists give {} rows; give one value of each",
                     format_count(sweep_.rows()));
  }
  if (point_.count("trials") > 1)
    throw InputError("--export writes one schedule, but each trial has its own; leave out {}", point_.origin("trials"));
  const Batch batch(sweep_, 0);
  const auto workload = read_workload(point_, batch.system, batch.blueprint);
  at_place("--export", [&] { msccl::check_export(*workload, *options_.msccl_file, options_.force); });
}

void Session::simulate(SweepRun& run) {
  const auto keep = [&](PointResult result) {
    const std::lock_guard lock(keep_mutex_);
    run.add(result.point);
    explanations_.merge(result.explanations);
    if (store_) store_->add(result.point);
  };
  const auto keep_own = [&](FinishedPoint point, const Fabric& fabric, const PointRun& point_run) {
    keep(result_maker_.make(std::move(point), fabric, point_run));
    if (options_.timeline) timeline_ = timeline_of(point_, fabric, point_run);
    if (options_.msccl_file && point_run.rows.front().status == status_ok) {
      const RunContext context{run_options_.threads, false, [&](double) { run.report(); }};
      schedule_ = msccl::prepare_export(*point_run.workload, point_run.rows.front().result, fabric, point_run.schedules,
                                        context);
    }
  };
  const SweepShare own = run.share(result_maker_.needs_detail() || options_.timeline, keep_own);
  if (options_.communicator == nullptr || is_one_run()) {
    run_share(sweep_, own);
    return;
  }
  // The advice is given beforehand, since mpirun passes nothing on after Ctrl-C.
  options_.note(fmt::format("{} processes share the sweep.{}", options_.communicator->size(),
                            store_ ? " If it is stopped, run it again with --resume." : ""));
  lead_sweep(*options_.communicator, identity_, sweep_, run, own, keep);
}

void Session::write_files(const Table& results) {
  constexpr std::size_t rows_worth_threads = 100;
  if (store_) {
    const int helpful = sweep_.rows() < rows_worth_threads ? 1 : available_threads();
    store_->finish(sweep_, results, run_options_.threads.value_or(helpful));
  }
  if (options_.timeline) write_timeline_file();
  if (options_.msccl_file) write_msccl_file();
}

void Session::write_timeline_file() {
  if (timeline_.sections.empty()) {
    options_.warn("--trace wrote nothing, since the run could not finish");
    return;
  }
  write_timeline(*options_.timeline, options_.force, timeline_);
  if (timeline_.left_out > 0) options_.warn("--trace: " + describe_left_out(timeline_));
}

void Session::write_msccl_file() {
  if (!schedule_) {
    options_.warn("--export wrote nothing, since the run could not finish");
    return;
  }
  msccl::write_export(*schedule_, *options_.msccl_file, options_.force);
  options_.note(fmt::format("Wrote {}: {}.", printable(*options_.msccl_file), schedule_->summary));
  for (const std::string& warning : schedule_->warnings) options_.warn("--export: " + warning);
}

}  // namespace podsim
