// The fabric of one row on a direct-connect network, whose path weights, and perhaps circuits, depend on its traffic.
//
// The workload first runs on a fabric whose circuits limit nothing, and the bytes on them are its demand. Linear
// programs give weights and circuits for that demand. They know only its total, and no latency, so the flow engine
// times each result, and plain direct paths too, and the row takes the fastest. Even circuits are always among the
// candidates, and so are those that suit direct routing. On a healthy fabric, neither engineering nor transit can
// therefore lose. Circuits are engineered without the row's faults, and only the weights follow those.
//
// A single collective is fitted once for each algorithm that its library might choose. The row's stored scenario names
// the winner, and so comes to the same fabric.
#pragma once

#include <memory>

#include "settings/system.h"
#include "topology/circuit_plan.h"
#include "workloads/workload.h"

namespace podsim {

/// What a row runs on.
struct RowFabric {
  System system;  // its library may run rings both ways
  Fabric fabric;
  Settings choice;                           // the algorithm and protocol that it was fitted to, if there were several
  std::shared_ptr<ScheduleStore> schedules;  // those synthesised on it
  BlockDemand demand;                        // of the row, as it runs here
  double forecast_s = 0;                     // the flow engine's time for the whole point

  const CircuitCounts& circuits() const {
    return fabric.blueprint().hardware.scale_out.value().direct_connect.plan->links;
  }

  /// Returns the point's workload as it runs here. The workload refers to this object.
  std::unique_ptr<Workload> workload(const Point& point) const;
};

/// Returns whether the fabric has several blocks, so that each row needs `fit_fabric`.
inline bool has_circuits(const Blueprint& blueprint) { return blueprint.is_direct_connect() && blueprint.leaves() > 1; }

/// Returns the fastest fabric for the point, on the circuits that the blueprint asks for: even, engineered or given.
/// Throws a RunError if the workload can finish on none.
std::shared_ptr<const RowFabric> fit_fabric(const Point& point, const System& system, const Blueprint& blueprint,
                                            const RunContext& context);

/// Returns the bytes that the point's whole workload sends from each block to each other, with the algorithms that its
/// library chooses where circuits limit nothing. `fit_fabric` gives the demand of the algorithms that win in the end.
BlockDemand demand_of(const Point& point, const System& system, const Blueprint& blueprint, const RunContext& context);

/// Returns the blueprint with these circuits, as `scale_out.circuits = FILE` would give it. Pass it to `fit_fabric`, or
/// build it and pass it to `run_point`, to run a point on them. Throws an InputError if they do not fit the blocks.
Blueprint with_circuits(Blueprint blueprint, const CircuitCounts& circuits);

}  // namespace podsim
