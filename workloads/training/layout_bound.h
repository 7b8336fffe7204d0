// A quick and optimistic time for a layout's step, so that a search need not simulate most layouts. Each collective
// within a layer is timed once, on the first group of its kind, with the healthy fabric to itself.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "workloads/simulate.h"
#include "workloads/training/work.h"

namespace podsim {

class LayoutBound {
 public:
  /// The scenario is any of the layouts', and gives the placement and the seed.
  LayoutBound(const Fabric& fabric, const LibraryParameters& library, Scenario scenario, RunContext context);

  double seconds(const training::Plan& plan);

 private:
  double alone_s(const training::Exchange& exchange, std::uint32_t size, std::uint32_t stride) const;

  const Fabric& fabric_;
  const LibraryParameters& library_;
  Scenario scenario_;
  RunContext context_;
  std::optional<Fabric> healthy_;
  std::map<std::tuple<training::Exchange, std::uint32_t, std::uint32_t>, double> known_;  // by size and stride too
};

}  // namespace podsim
