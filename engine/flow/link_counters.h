// Counts the bytes and the busy time of each link in a run of the flow engine.
#pragma once

#include <vector>

#include "engine/flow/stream.h"

namespace podsim {

/// Accumulates traffic for one state of the fabric at a time. A bundle of links that are loaded alike is counted once,
/// at its leader.
class LinkCounters {
 public:
  explicit LinkCounters(const Fabric& fabric);

  /// Records that the stream's heaviest connection has sent `bytes`, in messages of size `message`.
  void add(const Fabric& state, const Stream& stream, Bytes message, double bytes);

  /// Adds the counts to `detail` for every link of each bundle, and resets them for the next state.
  void close(const Fabric& state, Detail& detail);

 private:
  std::vector<double> bytes_;   // by bundle leader: payload
  std::vector<double> busy_s_;  // by bundle leader: the time that the traffic would take at full capacity
};

}  // namespace podsim
