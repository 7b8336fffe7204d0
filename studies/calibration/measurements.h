// Times measured on a real cluster, with what podsim needs to simulate the same runs.
#pragma once

#include <string>
#include <vector>

#include "core/units.h"
#include "settings/settings.h"

namespace podsim {

struct Measurement {
  Bytes size;
  double time_s = 0;
};

/// One collective on one fabric, over a sweep of sizes.
struct Series {
  std::string name;
  std::string origin;  // "FILE:LINE"
  Settings system;
  Settings run;  // ranks, collective and the like; laid over the system, fitted or not
  std::vector<Measurement> points;
};

}  // namespace podsim
