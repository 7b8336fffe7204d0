#include "sweep/share.h"

#include <atomic>
#include <mutex>

#include "collectives/lower_bound.h"
#include "core/parallel.h"
#include "settings/prices.h"
#include "sweep/batch.h"
#include "sweep/columns.h"
#include "topology/builder/builder.h"

namespace podsim {
namespace {

/// Ends a thread's work because another thread has failed, whose error is the one to report.
struct Abandoned {};

/// Runs the points of one batch that this process is given.
class BatchRun {
 public:
  BatchRun(const Sweep& sweep, const SweepShare& share, std::size_t first_row)
      : sweep_(sweep),
        share_(share),
        batch_(sweep, first_row),
        fabric_(build_fabric(batch_.blueprint)),
        bound_(fabric_),
        bill_(bill_of(fabric_, read_catalogue(sweep.point(first_row)))),
        waiting_(first_row) {}

  /// Returns the first point of a later batch that it was given, or nothing if the share is finished.
  std::optional<std::size_t> run() {
    while (waiting_ && *waiting_ < batch_.end) {
      if (is_flow(*waiting_) && is_flow(*waiting_ + batch_.step)) {
        run_side_by_side();
      } else {
        run_one(*waiting_, share_.threads);
        waiting_ = share_.next();
      }
    }
    return waiting_;
  }

 private:
  bool is_flow(std::size_t row) const { return row < batch_.end && sweep_.point(row).text("engine") == "flow"; }

  void run_side_by_side() {
    const int wanted =
        share_.threads.value_or(std::min(available_threads(), affordable_threads(fabric_.links().size())));
    const std::size_t threads = std::min<std::size_t>(wanted, batch_.points());
    drawing_ = true;
    in_parallel(threads, static_cast<int>(threads), [&](std::size_t) {
      try {
        while (const auto row = draw_flow_point()) run_one(*row, 1);
      } catch (const Abandoned&) {
        return;
      } catch (...) {
        failed_ = true;
        throw;
      }
    });
  }

  /// Takes the next point if it is a flow point of this batch. Any other is left waiting, and ends the drawing.
  std::optional<std::size_t> draw_flow_point() {
    const std::lock_guard lock(mutex_);
    if (!drawing_ || failed_) return std::nullopt;
    if (!waiting_) waiting_ = share_.next();
    drawing_ = waiting_ && is_flow(*waiting_);
    return drawing_ ? std::exchange(waiting_, std::nullopt) : std::nullopt;
  }

  void run_one(std::size_t row, std::optional<int> threads) const {
    // A limit that shows only while a row runs must not cost the other rows.
    const BatchFabric shared{batch_.system, fabric_, bound_, schedules_, sweep_.rows() == batch_.step};
    const RunContext context{threads, share_.detail, [&](double share) {
                               if (failed_) throw Abandoned();
                               share_.progress(row, share);
                             }};
    const Point point = sweep_.point(row);
    const PointRun run = run_point(point, shared, context);
    FinishedPoint finished{row, std::vector<FinishedRow>(run.rows.size())};
    for (std::size_t index = 0; index < run.rows.size(); ++index) {
      std::vector<Field> fields =
          result_row(sweep_, point, fabric_.blueprint(), bill_, *run.workload, index, run.rows[index]);
      finished.rows[index].cells.reserve(fields.size());
      for (Field& field : fields) finished.rows[index].cells.push_back(std::move(field.cell));
    }
    share_.keep(std::move(finished), run.rows.front().fabric(&fabric_), run);
  }

  const Sweep& sweep_;
  const SweepShare& share_;
  const Batch batch_;
  const Fabric fabric_;
  const LowerBound bound_;
  const std::shared_ptr<ScheduleStore> schedules_ = std::make_shared<ScheduleStore>();
  const Bill bill_;
  std::mutex mutex_;
  std::optional<std::size_t> waiting_;  // a point that was given, but is not begun
  bool drawing_ = false;                // whether threads are still taking flow points side by side
  std::atomic<bool> failed_ = false;
};

}  // namespace

void run_share(const Sweep& sweep, const SweepShare& share) {
  for (auto row = share.next(); row;) row = BatchRun(sweep, share, *row).run();
}

}  // namespace podsim
