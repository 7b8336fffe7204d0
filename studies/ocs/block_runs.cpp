#include "studies/ocs/block_runs.h"

#include <cmath>
#include <numeric>
#include <set>

#include "core/error.h"
#include "settings/prices.h"
#include "sweep/checks.h"
#include "sweep/columns.h"
#include "topology/builder/builder.h"
#include "topology/direct_connect_layout.h"

namespace podsim {

SinglePoint::SinglePoint(Settings settings, const RunOptions& options)
    : options_(options), sweep_(std::vector<Settings>{std::move(settings)}, options.progress), batch_(sweep_, 0) {
  const Point point = sweep_.point(0);
  if (sweep_.rows() > batch_.step)
    throw InputError("circuits are engineered for one run, but the study gives {}; give each key one value, not a list",
                     sweep_.rows() / batch_.step);
  if (point.count("trials") > 1)
    throw InputError("{}: circuits are engineered for one seed; leave it out", point.origin("trials"));
  check_rows(sweep_, options);
}

OpticalLayer SinglePoint::layer() const {
  if (!blueprint().is_direct_connect()) {
    throw InputError("these {} chips have no scale-out network between blocks; give more ranks",
                     format_count(blueprint().chips));
  }
  const DirectConnectLayout layout = direct_connect_layout_of(blueprint());
  if (layout.leaves == 1) {
    throw InputError("{} chips fit one block, which needs no circuits; give over {} ranks, or lower {}",
                     format_count(blueprint().chips), format_count(layout.chips_per_leaf), "scale_out.chips_per_block");
  }
  const OpticalLayer layer{layout.leaves, layout.ports_per_block, design().ocs_ports};
  check_layer(layer);
  return layer;
}

NetworkRun SinglePoint::run(const Blueprint& blueprint) const {
  const Point point = sweep_.point(0);
  const Fabric fabric = build_fabric(blueprint);
  const LowerBound bound(fabric);
  const Bill bill = bill_of(fabric, read_catalogue(point));
  const PointRun run = run_point(point, {batch_.system, fabric, bound, std::make_shared<ScheduleStore>(), true},
                                 {options_.threads, false, options_.progress});
  NetworkRun result{{}, std::string(status_ok), 0, run.rows.front().own, bill};
  for (std::size_t row = 0; row < run.rows.size(); ++row) {
    result.rows.add_row(result_row(sweep_, point, blueprint, bill, *run.workload, row, run.rows[row]));
    const Cell& time = result.rows.at(result.rows.find("step_s") != nullptr ? "step_s" : "time_s", row);
    result.time_s = std::max(result.time_s, to_number(time));
    if (result.status == status_ok) result.status = run.rows[row].status;
  }
  if (result.status != status_ok) result = {result.rows, result.status, undefined, nullptr, bill};
  return result;
}

NetworkRun SinglePoint::run_engineered() const {
  Blueprint engineered = blueprint();
  DirectConnect& blocks = engineered.hardware.scale_out.value().direct_connect;
  blocks.engineered = true;
  blocks.plan = nullptr;
  return run(engineered);
}

RunOptions warning_once(RunOptions options) {
  options.warn = [warn = options.warn, given = std::make_shared<std::set<std::string>>()](const std::string& message) {
    if (given->insert(message).second) warn(message);
  };
  return options;
}

SwitchSettings set_switches(const CircuitCounts& wanted, const SwitchSettings& old, const RunOptions& options) {
  SwitchSettings settings = assign_to_switches(wanted, old);
  const std::size_t all = std::reduce(wanted.values().begin(), wanted.values().end()) / 2;
  if (settings.circuits.size() < all) {
    options.warn(
        fmt::format("{} of {} circuits found no place, since an optical switch has an odd number of each block's ports",
                    format_count(all - settings.circuits.size()), format_count(all)));
  }
  return settings;
}

}  // namespace podsim
