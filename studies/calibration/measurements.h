// Times measured on a real cluster, with what podsim needs to simulate the same runs.
#pragma once

#include <string>
#include <vector>

#include "core/units.h"
#include "settings/settings.h"

namespace podsim {

/// The measured time of a collective at one size.
struct Measurement {
  Bytes size;
  double time_s = 0;
};

/// The measurements of one collective on one fabric, over a sweep of sizes.
struct Series {
  std::string name;
  std::string origin;  // where the series was read, as "FILE:LINE"
  Settings system;     // describes the cluster that was measured
  Settings run;        // ranks, collective and the like; overrides `system` and any fitted values
  std::vector<Measurement> points;
  bool names_network = false;  // whether a flag or a table's cell laid a network profile over `system`
};

}  // namespace podsim
