// The workload of `podsim run`: one collective, on all ranks or on groups of them.
#pragma once

#include <string>
#include <vector>

#include "workloads/collective/call_keys.h"
#include "workloads/workload_kind.h"

namespace podsim {

class CollectiveWorkload : public Workload {
 public:
  /// Returns a point's call, with rank r on `chips[r]`, or on chip r if that is empty.
  using CallReader = CollectiveCall (*)(const Point&, const std::vector<Chip>& chips, const System&, const Blueprint&);

  CollectiveWorkload(const Point& point, RunSettings run, const System& system, const Blueprint& blueprint,
                     CallReader read = read_call);

  std::string title() const override;
  Simulation forecast(const Fabric& fabric, CollectiveLibrary& library, const RunContext& context) const override;
  std::vector<RowResult> simulate(const Fabric& fabric, CollectiveLibrary& library,
                                  const RunContext& context) const override;
  double bound_s(const LowerBound& bound, std::size_t index) const override;
  void describe(const Point& point, std::size_t index, Row& row) const override;
  std::vector<Choice> shortlist() const override;
  std::vector<Field> fields_after_failure(CollectiveLibrary& library, std::size_t index) const override;

  const CollectiveCall& call() const { return call_; }
  const LibraryParameters& parameters() const { return parameters_; }

 private:
  const LibraryParameters& parameters_;
  CollectiveCall call_;
};

/// Adds the defaults of the shared row keys, and the library's choice, to a collective's stored scenario.
void complete_collective_scenario(const StoredRow& stored);

}  // namespace podsim
