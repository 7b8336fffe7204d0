#include "study/run.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <mutex>
#include <set>

#include "collectives/lower_bound.h"
#include "core/error.h"
#include "core/parallel.h"
#include "study/results.h"
#include "study/roce.h"

namespace podsim {
namespace {

/// Rows that share a fabric.
struct Batch {
  Batch(const Sweep& sweep, std::size_t first_row)
      : first(first_row),
        end(sweep.batch_end(first)),
        system(read_system(sweep.point(first))),
        blueprint(read_blueprint(sweep.point(first), system)) {}

  std::size_t first;
  std::size_t end;
  System system;
  Blueprint blueprint;
};

template <typename Action>
void for_each_batch(const Sweep& sweep, const Action& action) {
  for (std::size_t row = 0; row < sweep.rows(); row = sweep.batch_end(row)) action(Batch(sweep, row));
}

/// Passes each warning on once.
class Warnings {
 public:
  explicit Warnings(const RunOptions& options) : options_(options) {}

  void add(const std::string& message) {
    if (options_.warn && seen_.insert(message).second) options_.warn(message);
  }

 private:
  const RunOptions& options_;
  std::set<std::string> seen_;
};

/// By origin, why each scale-out key that the user chose has changed nothing so far; empty once it has.
using Unused = std::map<std::string, std::string_view>;

void note_unused(const Point& point, const Blueprint& blueprint, Unused& unused) {
  const bool by_packets = std::ranges::count(point.list("engine"), "packet") > 0;
  for (const Key& key : keys()) {
    const Setting* setting = point.find(key.name);
    if (setting == nullptr || !key.name.starts_with("scale_out.") || !applies(key, point)) continue;
    const bool asks_for_more = !setting->from_preset && point.text(key.name) != key.fallback &&
                               (key.name.ends_with("congestion_control") || key.name.ends_with("loss_rate"));
    if (setting->values.size() == 1 && !setting->origin.starts_with("--set") && !asks_for_more) continue;
    std::string_view reason = why_unused(key.name, point, blueprint);
    if (reason.empty()) reason = why_roce_ignores(key.name, point, by_packets);
    if (!unused.contains(setting->origin) || reason.empty()) unused[setting->origin] = reason;
  }
}

/// How many rows one point gives.
std::size_t rows_together(const Point& point) { return std::max<std::size_t>(1, point.list("job").size()); }

void check_inputs(const Sweep& sweep, const RunOptions& options, bool with_scenarios) {
  std::set<std::string> warnings;
  Unused unused;
  for_each_batch(sweep, [&](const Batch& batch) {
    if (options.progress) options.progress(0);
    const Point first = sweep.point(batch.first);
    for (std::string& message : idle_keys(first)) warnings.insert(std::move(message));
    for (std::string& message : check_faults(first, batch.blueprint)) warnings.insert(std::move(message));
    note_unused(first, batch.blueprint, unused);
    for (std::size_t row = batch.first; with_scenarios && row < batch.end; row += rows_together(first)) {
      read_scenario(sweep.point(row), batch.system, batch.blueprint);
    }
  });
  for (const auto& key : unused) {
    if (!key.second.empty()) warnings.insert(fmt::format("{} has no effect, since {}", key.first, key.second));
  }
  if (options.warn) std::ranges::for_each(warnings, options.warn);
}

class SweepRun {
 public:
  SweepRun(const Sweep& sweep, const RunOptions& options) : sweep_(sweep), options_(options), warnings_(options) {}

  Table run() {
    for_each_batch(sweep_, [&](const Batch& batch) { weigh(batch); });
    for_each_batch(sweep_, [&](const Batch& batch) { run_batch(batch); });
    fill_scaling_efficiency(sweep_, results_);
    for (const auto& fault : in_time_) {
      if (!fault.second)
        warnings_.add(fmt::format("the fault {} has no effect, since the run ends before it", fault.first));
    }
    return std::move(results_);
  }

 private:
  /// Estimates each row's work, in packet hops, and refuses packet rows that have too much.
  void weigh(const Batch& batch) {
    constexpr double hops_like_a_chip_of_flow = 30;
    std::optional<Fabric> fabric;
    for (std::size_t row = batch.first; row < batch.end;) {
      const Point point = sweep_.point(row);
      double work = hops_like_a_chip_of_flow * batch.blueprint.chips;
      if (point.text("engine") == "packet") {
        if (!fabric) fabric = build_fabric(batch.blueprint);
        work += estimate_packet_hops(point, batch, *fabric);
      }
      row += rows_together(point);
      work_before_.resize(row + 1, work_before_.back() + work);
    }
    if (!fabric) return;
    for (const std::string& warning : check_buffers(*fabric)) warnings_.add(warning);
  }

  double estimate_packet_hops(const Point& point, const Batch& batch, const Fabric& fabric) {
    const Scenario scenario = read_scenario(point, batch.system, batch.blueprint);
    try {
      const Effort effort{options_.threads, false, [this](double) { report(0); }};
      const Outcome outcome = forecast(fabric, batch.system.library, scenario, effort).outcome;
      if (const auto limit = limit_passed(scenario, outcome)) {
        throw InputError("{}: {}", describe(point, scenario, batch.blueprint), *limit);
      }
      return outcome.packet_hops;
    } catch (const RunError&) {
      return 0;  // the row fails the same way in its turn
    }
  }

  void report(double work_done) {
    const std::lock_guard lock(progress_mutex_);
    share_done_ = std::max(share_done_, work_done > 0 ? work_done / work_before_.back() : 0);
    if (options_.progress) options_.progress(share_done_);
  }

  void run_batch(const Batch& batch) {
    const Fabric fabric = build_fabric(batch.blueprint);
    const LowerBound bound(fabric);
    // Each thread needs memory in proportion to the fabric.
    constexpr std::size_t links_in_all_threads = 20'000'000;
    const auto affordable =
        static_cast<int>(std::clamp<std::size_t>(links_in_all_threads / (fabric.links().size() + 1), 1, 1024));
    const int threads = options_.threads.value_or(std::min(available_threads(), affordable));
    const std::size_t most_at_once = static_cast<std::size_t>(threads) * (options_.detail ? 1 : 64);

    const std::size_t step = rows_together(sweep_.point(batch.first));
    // A limit that shows only while a row runs must not cost the other rows.
    const Setup setup{batch.system, fabric, bound, sweep_.rows() == step};
    const auto is_flow = [&](std::size_t row) { return sweep_.point(row).text("engine") == "flow"; };
    for (std::size_t first = batch.first, end = 0; first < batch.end; first = end) {
      end = first + step;
      while (end < batch.end && end - first < most_at_once * step && is_flow(first) && is_flow(end)) end += step;
      std::vector<std::vector<RowResult>> points((end - first) / step);
      in_parallel(points.size(), threads, [&](std::size_t index) {
        const std::size_t row = first + index * step;
        const Effort effort{points.size() == 1 ? options_.threads : 1, static_cast<bool>(options_.detail),
                            [&](double share) { report(std::lerp(work_before_[row], work_before_[row + 1], share)); }};
        points[index] = run_point(sweep_.point(row), setup, effort);
      });
      for (std::size_t row = first; row < end; ++row)
        keep(row, fabric, points[(row - first) / step][(row - first) % step]);
      report(work_before_[end]);
    }
  }

  void keep(std::size_t row, const Fabric& fabric, const RowResult& result) {
    results_.add_row(result_row(sweep_, row, fabric.blueprint(), result));
    if (result.status != status_ok) return;
    if (options_.detail) options_.detail(row, fabric, result);
    const double end_s = std::fmax(result.start_s, 0) + std::fmax(result.worst_s, result.simulation.outcome.time_s);
    for (const Fault& fault : fabric.blueprint().faults) in_time_[fault.text] |= fault.time.seconds() <= end_s;
  }

  const Sweep& sweep_;
  const RunOptions& options_;
  Warnings warnings_;
  std::vector<double> work_before_{0};  // by row
  std::mutex progress_mutex_;
  double share_done_ = 0;
  std::map<std::string, bool> in_time_;  // by fault, whether any run lasted until it
  Table results_;
};

}  // namespace

Table run_sweep(const Sweep& sweep, const RunOptions& options) {
  check_inputs(sweep, options, true);
  return SweepRun(sweep, options).run();
}

Table survey_sweep(const Sweep& sweep, const RunOptions& options, const std::function<void(const Fabric&)>& visit) {
  check_inputs(sweep, options, false);
  Table table;
  for_each_batch(sweep, [&](const Batch& batch) {
    const Fabric fabric = build_fabric(batch.blueprint);
    table.add_row(
        survey_row(sweep, batch.first, batch.blueprint, survey(fabric, options.threads.value_or(available_threads()))));
    if (visit) visit(fabric);
    if (options.progress) options.progress(static_cast<double>(batch.end) / static_cast<double>(sweep.rows()));
  });
  return table;
}

}  // namespace podsim
