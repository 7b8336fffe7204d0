// A quick and optimistic time for a layout's step, so that a search need not simulate most layouts. Each collective
// within a layer is timed once, on the first group of its kind, with the healthy fabric to itself.
#pragma once

#include <cstdint>
#include <map>
#include <tuple>

#include "workloads/training/training_job.h"

namespace podsim::training {

/// One object serves all the layouts of a search. It refers to its arguments.
class LayoutBound {
 public:
  LayoutBound(const Fabric& fabric, const LibraryParameters& parameters, const RunSettings& settings,
              const RunContext& context);

  /// Returns a time that the job's step is not expected to beat.
  double seconds(const TrainingJob& job);

 private:
  /// Returns the time of an exchange among the first `size` ranks that are `stride` apart.
  double alone_s(const TrainingJob& job, const Exchange& exchange, std::uint32_t size, std::uint32_t stride);

  const Blueprint& blueprint_;
  const RunSettings& settings_;
  const RunContext& context_;
  CollectiveLibrary library_;
  std::map<std::tuple<Exchange, std::uint32_t, std::uint32_t>, double> known_s_;  // by the arguments of `alone_s`
};

}  // namespace podsim::training
