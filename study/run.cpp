#include "study/run.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <exception>
#include <mutex>
#include <set>

#include "collectives/lower_bound.h"
#include "core/error.h"
#include "engine/packet/packet_engine.h"
#include "study/results.h"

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

/// By origin, why each scale-out key that was swept or given with --set has changed nothing so far; empty once it has.
using Unused = std::map<std::string, std::string_view>;

void note_unused(const Point& point, const Blueprint& blueprint, Unused& unused) {
  for (const Key& key : keys()) {
    const Setting* setting = point.find(key.name);
    if (setting == nullptr || !key.name.starts_with("scale_out.") || !applies(key, point)) continue;
    if (setting->values.size() == 1 && !setting->origin.starts_with("--set")) continue;
    const std::string_view reason = why_unused(key.name, point, blueprint);
    if (!unused.contains(setting->origin) || reason.empty()) unused[setting->origin] = reason;
  }
}

void check_inputs(const Sweep& sweep, const RunOptions& options, bool with_scenarios) {
  std::set<std::string> warnings;
  Unused unused;
  for_each_batch(sweep, [&](const Batch& batch) {
    if (options.progress) options.progress(0);
    for (std::string& message : idle_keys(sweep.point(batch.first))) warnings.insert(std::move(message));
    note_unused(sweep.point(batch.first), batch.blueprint, unused);
    for (std::size_t row = batch.first; with_scenarios && row < batch.end; ++row) {
      read_scenario(sweep.point(row), batch.system, batch.blueprint);
    }
  });
  for (const auto& key : unused) {
    if (!key.second.empty()) warnings.insert(fmt::format("{} has no effect, since {}", key.first, key.second));
  }
  if (options.warn) std::ranges::for_each(warnings, options.warn);
}

std::string describe(const Batch& batch, const Scenario& scenario) {
  return fmt::format("{} of {} on {} with {} ranks", name_of(scenario.collective), format_bytes(scenario.size),
                     batch.system.name, batch.blueprint.chips);
}

class SweepRun {
 public:
  SweepRun(const Sweep& sweep, const RunOptions& options) : sweep_(sweep), options_(options), warnings_(options) {}

  Table run() {
    for_each_batch(sweep_, [&](const Batch& batch) { weigh(batch); });
    for_each_batch(sweep_, [&](const Batch& batch) { run_batch(batch); });
    fill_scaling_efficiency(sweep_, results_);
    return std::move(results_);
  }

 private:
  /// Estimates each row's work, in packet hops, and refuses packet rows that have too much.
  void weigh(const Batch& batch) {
    constexpr double hops_like_a_chip_of_flow = 30;
    std::optional<Fabric> fabric;
    for (std::size_t row = batch.first; row < batch.end; ++row) {
      double work = hops_like_a_chip_of_flow * batch.blueprint.chips;
      if (sweep_.point(row).text("engine") == "packet") {
        if (!fabric) fabric = build_fabric(batch.blueprint);
        const Scenario scenario = read_scenario(sweep_.point(row), batch.system, batch.blueprint);
        work += estimate_packet_hops(batch, *fabric, scenario);
      }
      work_before_.push_back(work_before_.back() + work);
    }
    if (fabric) warn_of_few_credits(*fabric);
  }

  double estimate_packet_hops(const Batch& batch, const Fabric& fabric, const Scenario& scenario) {
    try {
      const Effort effort{options_.threads, false, [this](double) { report(0); }};
      const Outcome outcome = forecast(fabric, batch.system.library, scenario, effort).outcome;
      if (const auto limit = limit_passed(scenario, outcome)) {
        throw InputError("{}: {}", describe(batch, scenario), *limit);
      }
      return outcome.packet_hops;
    } catch (const RunError&) {
      return 0;  // the row fails the same way in its turn
    }
  }

  void warn_of_few_credits(const Fabric& fabric) {
    for (const LinkKind& kind : fabric.kinds()) {
      const std::uint32_t needed = credits_for_full_rate(kind.cable);
      if (kind.cable.credits == 0 || kind.cable.credits >= needed) continue;
      warnings_.add(fmt::format("{}.credits is {}, but a link needs {} to run at full rate in the packet engine",
                                kind.tier == Tier::scale_up ? "scale_up" : "scale_out", kind.cable.credits, needed));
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

    const auto is_flow = [&](std::size_t row) { return sweep_.point(row).text("engine") == "flow"; };
    for (std::size_t first = batch.first, end = 0; first < batch.end; first = end) {
      end = first + 1;
      while (end < batch.end && end - first < most_at_once && is_flow(first) && is_flow(end)) ++end;
      std::vector<RowResult> rows = run_rows(batch, fabric, first, end, threads);
      for (std::size_t row = first; row < end; ++row) {
        RowResult& result = rows[row - first];
        result.bound_s = bound.seconds(result.scenario.collective, result.scenario.grouping(), result.scenario.size);
        results_.add_row(result_row(sweep_, row, batch.blueprint, result));
        if (options_.detail && result.status == status_ok) options_.detail(row, fabric, result.simulation.outcome);
      }
      report(work_before_[end]);
    }
  }

  std::vector<RowResult> run_rows(const Batch& batch, const Fabric& fabric, std::size_t first, std::size_t end,
                                  int threads) {
    if (end - first == 1) return {run_row(batch, fabric, first, options_.threads)};
    std::vector<RowResult> rows(end - first);
    std::vector<std::exception_ptr> errors(end - first);
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (std::size_t row = first; row < end; ++row) {
      try {
        rows[row - first] = run_row(batch, fabric, row, 1);
      } catch (...) {
        errors[row - first] = std::current_exception();
      }
    }
    for (const std::exception_ptr& error : errors) {
      if (error) std::rethrow_exception(error);
    }
    return rows;
  }

  RowResult run_row(const Batch& batch, const Fabric& fabric, std::size_t row, std::optional<int> threads) {
    const auto start = std::chrono::steady_clock::now();
    RowResult result{read_scenario(sweep_.point(row), batch.system, batch.blueprint)};
    const Effort effort{threads, static_cast<bool>(options_.detail),
                        [&](double share) { report(std::lerp(work_before_[row], work_before_[row + 1], share)); }};
    try {
      result.simulation = simulate(fabric, batch.system.library, result.scenario, effort);
    } catch (const RunError& error) {
      result.status = error.what();
    } catch (const InputError& error) {
      // A limit that shows only now must not cost the other rows.
      if (sweep_.rows() == 1) throw InputError("{}: {}", describe(batch, result.scenario), error.what());
      result.status = error.what();
    }
    if (result.status != status_ok) {
      result.simulation.choice = choose_algorithm(batch.blueprint, batch.system.library, result.scenario, threads);
    }
    result.wall_s = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    return result;
  }

  const Sweep& sweep_;
  const RunOptions& options_;
  Warnings warnings_;
  std::vector<double> work_before_{0};  // by row
  std::mutex progress_mutex_;
  double share_done_ = 0;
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
