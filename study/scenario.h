#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "collectives/assemble.h"
#include "study/point.h"
#include "study/system.h"

namespace podsim {

/// What one row runs on its fabric.
struct Scenario {
  Collective collective = Collective::all_reduce;
  std::vector<Choice> candidates;  // what was asked for, or all that `auto` may choose
  Bytes size;
  bool packets = false;
  bool may_fold = true;
  std::uint64_t seed = 0;
  std::uint64_t max_events = 0;
  std::shared_ptr<const Groups> groups;  // with each domain's members together
  std::shared_ptr<const Groups> groups_in_rank_order;

  const Groups& groups_for(const Algorithm& algorithm, const Library& library) const {
    return keeps_rank_order(algorithm, library) ? *groups_in_rank_order : *groups;
  }

  /// In an order that the lower bound can use.
  const Grouping& grouping() const { return groups_in_rank_order->grouping; }
};

/// Throws an InputError if no algorithm that the point allows can run.
Scenario read_scenario(const Point& point, const System& system, const Blueprint& blueprint);

/// Whether the algorithm and protocol that the point names can run.
bool can_run(const Point& point, const System& system, const Blueprint& blueprint);

}  // namespace podsim
