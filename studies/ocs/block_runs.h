// What `ocs engineer` and `ocs schedule` share on a direct-connect network: one point, run on one set of circuits after
// another.
#pragma once

#include <memory>
#include <string>

#include "core/table.h"
#include "sweep/batch.h"
#include "sweep/run_options.h"
#include "topology/bill.h"
#include "topology/engineering/switch_assignment.h"

namespace podsim {

struct NetworkRun {
  Table rows;                            // as `podsim run` gives them
  std::string status;                    // of the first row that failed, or else "ok"
  double time_s = 0;                     // of a training step, or of the longest row; undefined after a failure
  std::shared_ptr<const RowFabric> own;  // null on a Clos, and after a failure
  Bill bill;
};

/// One point of a study, which may give several rows, as jobs do.
class SinglePoint {
 public:
  /// Throws an InputError if the settings cannot run, or give several points.
  SinglePoint(Settings settings, const RunOptions& options);

  const Blueprint& blueprint() const { return batch_.blueprint; }
  const DirectConnect& design() const { return blueprint().hardware.scale_out.value().direct_connect; }

  /// Returns the optical switches. Throws an InputError unless the fabric has several blocks.
  OpticalLayer layer() const;

  NetworkRun run(const Blueprint& blueprint) const;
  NetworkRun run_on(const CircuitCounts& circuits) const { return run(with_circuits(blueprint(), circuits)); }
  NetworkRun run_engineered() const;

 private:
  const RunOptions& options_;
  Sweep sweep_;
  Batch batch_;
};

/// Returns options that pass on each warning only once, since every point of one system gives the same ones.
RunOptions warning_once(RunOptions options);

/// The same as `assign_to_switches`, with a warning if circuits find no place.
SwitchSettings set_switches(const CircuitCounts& wanted, const SwitchSettings& old, const RunOptions& options);

}  // namespace podsim
