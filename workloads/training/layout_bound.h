// A quick and optimistic time for a layout's step, so that a search need not simulate most layouts. Each collective
// within a layer is timed once, on the first group of its kind, with the healthy fabric to itself. The other exchanges
// count by the links' rates.
#pragma once

#include <cstdint>
#include <map>
#include <tuple>

#include "workloads/training/axis_order.h"
#include "workloads/training/training_job.h"

namespace podsim::training {

/// One object serves all the layouts that a search puts on one fabric. It refers to its arguments.
class LayoutBound {
 public:
  LayoutBound(const Fabric& fabric, const LibraryParameters& parameters, std::uint64_t seed, const RunContext& context);

  /// Returns a time that the job's step is not expected to beat. `settings` must place the ranks in `order`.
  double seconds(const TrainingJob& job, const RunSettings& settings, const AxisOrder& order);

 private:
  /// Returns the time of an exchange in the first group of its kind.
  double alone_s(const TrainingJob& job, const Exchange& exchange, const RunSettings& settings);

  const Blueprint& blueprint_;
  const RunContext& context_;
  CollectiveLibrary library_;
  std::map<std::tuple<Exchange, std::vector<Chip>>, double> known_s_;  // by the exchange and its group's chips
};

}  // namespace podsim::training
