// The keys that every kind of workload takes: engine, no_fold, fast_forward, max_events, seed, placement, and late
// ranks.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "settings/point.h"
#include "topology/blueprint.h"
#include "topology/link.h"

namespace podsim {

struct RunSettings {
  bool packets = false;       // the packet engine runs the row, rather than the flow engine
  bool may_fold = true;       // whether one chip of a torus may be simulated for all
  bool fast_forward = false;  // whether the packet engine may skip steady periods
  std::uint64_t seed = 0;
  std::uint64_t max_events = 0;  // a packet run that needs more is refused
  std::vector<Chip> placement;   // by rank, its chip; empty if rank r runs on chip r
  std::map<Chip, Time> late;     // the chips that start after the others, and when

  Chip chip_of(std::uint32_t rank) const { return placement.empty() ? rank : placement[rank]; }

  /// Returns the chip of each of the first `ranks` ranks.
  std::vector<Chip> chips_of_first(std::uint32_t ranks) const;
};

/// Returns the names of the row keys that every kind of workload takes: those of RunSettings, and `trials`.
Names keys_of_every_row();

/// Throws an InputError if the placement or a late rank does not fit the fabric.
RunSettings read_run_settings(const Point& point, const Blueprint& blueprint);

}  // namespace podsim
