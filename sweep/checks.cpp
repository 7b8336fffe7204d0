#include "sweep/checks.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "core/error.h"
#include "core/parallel.h"
#include "settings/allocation.h"
#include "settings/applicability.h"
#include "settings/direct_connect_settings.h"
#include "settings/evidence.h"
#include "settings/extent.h"
#include "settings/graph_system.h"
#include "settings/roce.h"
#include "sweep/batch.h"
#include "topology/builder/builder.h"

namespace podsim {
namespace {

void check_workloads(const Sweep& sweep, const Batch& batch, const RunOptions& options) {
  // Starting threads would cost a short batch more than it saves.
  constexpr std::size_t many_points = 64;
  const int threads =
      options.threads.value_or(std::min(available_threads(), affordable_threads(batch.blueprint.chips)));
  in_parallel(batch.points(), batch.points() < many_points ? 1 : threads, [&](std::size_t index) {
    read_workload(sweep.point(batch.first + index * batch.step), batch.system, batch.blueprint);
  });
}

/// Warnings are given once each, in order, and only if nothing is refused.
void check_batches(const Sweep& sweep, const RunOptions& options, bool with_workloads) {
  std::set<std::string> warnings;
  const auto add = [&](const std::vector<std::string>& more) { warnings.insert(more.begin(), more.end()); };
  UnusedKeys unused;
  for_each_batch(sweep, [&](const Batch& batch) {
    if (options.progress) options.progress(0);
    const Point first = sweep.point(batch.first);
    check_compared(first);
    add(inapplicable_keys(first));
    add(check_faults(first, batch.blueprint));
    if (const auto workload_warnings = kind_of(first).warnings) add(workload_warnings(first, batch.blueprint));
    add(circuit_file_warnings(first, batch.blueprint));
    add(slurm_warnings(first, batch.blueprint));
    if (const auto graph = graph_in(first)) add(graph->warnings);
    const WorkloadKind& kind = kind_of(first);
    unused.add(first, batch.blueprint,
               {kind.command == "train", kind.inventory != nullptr, options.is_ocs_study, kind.bypasses_library});
    if (with_workloads) check_workloads(sweep, batch, options);
  });
  add(unused.warnings());
  std::ranges::for_each(warnings, options.warn);
}

/// Returns the hops that a packet point will make, by its forecast. Throws an InputError if it would pass a limit.
double estimate_packet_hops(const Point& point, const Batch& batch, const Fabric& fabric, const RunOptions& options) {
  const auto workload = read_workload(point, batch.system, batch.blueprint);
  const RunContext context{options.threads, false, options.progress};
  CollectiveLibrary library(fabric, batch.system.library, workload->settings().seed, context);
  try {
    const Simulation forecast = workload->forecast(fabric, library, context.aside());
    if (const auto limit = limit_passed(fabric, workload->settings(), forecast))
      throw InputError("{}: {}", describe_run(*workload, batch.system, batch.blueprint), *limit);
    return forecast.outcome.packet_hops;
  } catch (const RunError&) {
    return 0;  // the row fails the same way in its turn
  }
}

}  // namespace

void check_fabrics(const Sweep& sweep, const RunOptions& options) { check_batches(sweep, options, false); }

void check_rows(const Sweep& sweep, const RunOptions& options) { check_batches(sweep, options, true); }

std::vector<double> estimate_work(const Sweep& sweep, const RunOptions& options, const FinishedRows& rows) {
  constexpr double flow_work_per_chip = 30;  // as long as this many packet hops take
  std::vector<double> work(sweep.rows());
  std::set<std::string> warned;
  for_each_batch(sweep, [&](const Batch& batch) {
    std::optional<Fabric> fabric;
    for (std::size_t row = batch.first; row < batch.end; row += batch.step) {
      if (rows.has(row)) continue;
      const Point point = sweep.point(row);
      work[row] = flow_work_per_chip * batch.blueprint.chips;
      if (point.text("engine") != "packet") continue;
      if (!fabric) fabric = build_fabric(batch.blueprint);
      // A lone run checks its limits by its own forecast, and has no other rows to be weighed against.
      if (sweep.rows() > 1 || point.count("trials") > 1)
        work[row] += estimate_packet_hops(point, batch, *fabric, options);
    }
    if (!fabric) return;
    for (const std::string& warning : check_buffers(*fabric)) {
      if (warned.insert(warning).second) options.warn(warning);
    }
  });
  return work;
}

void warn_of_late_faults(const Sweep& sweep, const Table& results, const RunOptions& options) {
  std::map<std::string, bool> in_time;  // by fault, whether any run lasted until it
  for (std::size_t first = 0; first < sweep.rows(); first = sweep.batch_end(first)) {
    if (sweep.point(first).list("faults").empty()) continue;
    const Batch batch(sweep, first);
    for (std::size_t row = first; row < batch.end; ++row) {
      if (to_text(results.at("status", row)) != status_ok) continue;
      const auto seconds = [&](std::string_view column) { return to_number(results.at(column, row)); };
      const double end_s = std::fmax(seconds("start_s"), 0) + std::fmax(seconds("time_worst_s"), seconds("time_s"));
      for (const Fault& fault : batch.blueprint.faults) in_time[fault.text] |= fault.time.seconds() <= end_s;
    }
  }
  for (const auto& fault : in_time) {
    if (!fault.second)
      options.warn(fmt::format("the fault {} has no effect, since the run ends before it", fault.first));
  }
}

}  // namespace podsim
