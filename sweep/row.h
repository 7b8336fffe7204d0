// From one point of a sweep to its results: one for each job, or else one, each the median of its trials.
#pragma once

#include <string>
#include <vector>

#include "collectives/lower_bound.h"
#include "core/table.h"
#include "workloads/simulate.h"

namespace podsim {

inline constexpr std::string_view status_ok = "ok";

struct RowResult {
  Scenario scenario;      // of a job, its own
  Simulation simulation;  // of a job, the whole run's, but with its own choice, time and bottleneck
  StageId first_stage = 0;
  StageId end_stage = 0;
  std::string status{status_ok};
  std::uint32_t repeats = 1;
  double start_s = undefined;
  double alone_s = undefined;
  double p99_s = undefined;
  double worst_s = undefined;
  double bound_s = 0;
  double wall_s = 0;
};

struct Setup {
  const System& system;
  const Fabric& fabric;
  const LowerBound& bound;
  bool refuses_past_limits;  // with an InputError, rather than failing the row
};

/// A run that cannot finish gives the reason as its status.
std::vector<RowResult> run_point(const Point& point, const Setup& setup, const RunContext& context);

/// As the start of a message.
std::string describe(const Point& point, const Scenario& scenario, const Blueprint& blueprint);

}  // namespace podsim
