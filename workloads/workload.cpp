#include "workloads/workload.h"

namespace podsim {

Simulation Workload::run_engine(const Fabric& fabric, CollectiveLibrary& library, const RunContext& context) const {
  return run_chosen_engine(fabric, forecast(fabric, library, forecast_context(settings_, context)), settings_, context);
}

std::vector<RowResult> Workload::simulate(const Fabric& fabric, CollectiveLibrary& library,
                                          const RunContext& context) const {
  return one_row({.simulation = run_engine(fabric, library, context), .title = title()});
}

std::vector<RowResult> one_row(RowResult result) {
  std::vector<RowResult> results;
  results.push_back(std::move(result));
  return results;
}

}  // namespace podsim
