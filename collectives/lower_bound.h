// A time that no algorithm can beat on a fabric, at nominal rates and with no latency. docs/model.md derives it.
#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <mutex>
#include <tuple>
#include <vector>

#include "collectives/collective.h"
#include "collectives/expert_routing.h"
#include "collectives/grouping.h"
#include "collectives/program.h"
#include "topology/cuts.h"
#include "topology/fabric.h"

namespace podsim {

/// How much work a collective's bound is worth, beyond the fabric's candidate cuts.
enum class BoundEffort : std::uint8_t {
  slight,    // a moment, and only on a fabric that is damaged or imported
  thorough,  // as much as synthesis takes, whose schedule the bound is to judge
};

/// Gives lower bounds in seconds on one fabric, which it refers to. It holds the fabric's candidate cuts, which are
/// costly to find. Threads may share it.
class LowerBound {
 public:
  explicit LowerBound(const Fabric& fabric);

  /// The bound for a collective that all groups run at once, each rank with a buffer of `size`.
  double seconds(Collective collective, const Grouping& grouping, Bytes size,
                 BoundEffort effort = BoundEffort::slight) const;

  /// The bound for a dispatch or a combine that all groups run at once. `grouping` must be in rank order.
  double seconds(const ExpertRouting& routing, const Grouping& grouping) const;

  /// The bound for a program's transfers and uneven exchanges, whose every byte must arrive. Other stages are ignored.
  double seconds(const Program& program) const;

  /// The bound for one message, from the ports of its two chips alone.
  double seconds(Chip from, Chip to, Bytes size) const {
    return size.real() / std::min(chip_rates_[from], chip_rates_[to]);
  }

 private:
  /// The bound from the bytes that the ranks must send in all for their sums to be made.
  double reduction_seconds(const Grouping& grouping, Bytes size) const;

  /// The bound for each byte of the buffer from a search of the whole graph, or 0 if that would take too long.
  double searched_seconds(Collective collective, const Grouping& grouping, BoundEffort effort) const;

  const Fabric& fabric_;
  mutable std::mutex mutex_;  // guards `searched_`
  mutable std::map<std::tuple<Collective, BoundEffort, std::vector<std::vector<Chip>>>, double> searched_;
  std::vector<Cut> cuts_;
  double nics_ = 0;                 // the rate of all NICs together, in bytes a second
  std::vector<double> chip_rates_;  // by chip: the rate of all its ports together, in bytes a second
  std::uint32_t domain_chips_;
  std::uint32_t domains_;
  bool switches_reduce_;
};

}  // namespace podsim
