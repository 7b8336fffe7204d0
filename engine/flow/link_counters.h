// What each link has carried in a run of the flow engine.
#pragma once

#include <vector>

#include "engine/flow/stream.h"

namespace podsim {

class LinkCounters {
 public:
  explicit LinkCounters(const Fabric& fabric);

  /// The stream's heaviest connection has sent that many bytes in this state of the fabric.
  void add(const Fabric& state, const Stream& stream, Bytes message, double bytes);

  /// Spreads what was added in one state over its bundles.
  void close(const Fabric& state, Detail& detail);

 private:
  std::vector<double> bytes_;   // by leader
  std::vector<double> busy_s_;  // at full capacity
};

}  // namespace podsim
