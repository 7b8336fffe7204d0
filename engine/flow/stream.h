// A stage as the flow engine sees it: connections that advance in step.
//
// Alone, a stream takes the longer of its longest dependency chain, each send paying its latency and its bytes, and the
// time of its busiest link plus the latency of one path. It holds links for the first part of that time, and its last
// bytes then take `tail_s` to land. A pipeline takes its busiest link, plus the time for one chunk to pass along its
// longest path.
#pragma once

#include <cstdint>
#include <vector>

#include "collectives/program.h"
#include "core/progress.h"
#include "engine/flow/rate_solver.h"
#include "engine/outcome.h"
#include "topology/fabric.h"

namespace podsim {

/// Constraints are the links, and then each node's send rate. Their kinds are the links', and then one for that rate.
inline std::size_t constraints_of(const Fabric& fabric) { return fabric.links().size() + fabric.nodes(); }
inline Cause kind_of_constraint(const Fabric& fabric, std::uint32_t constraint) {
  return constraint < fabric.links().size() ? fabric.link(constraint).kind : cause_of(fabric, OtherCause::send_rate);
}

struct Stream {
  std::vector<Use> uses;  // by bundle leader: the seconds it is busy for each byte that its heaviest connection sends
  double bytes = 0;       // that this connection sends, over all rounds
  double flowing_s = 0;
  double tail_s = 0;
  double latency_share = 0;  // of flowing_s
  Cause busiest_kind = 0;
  double packet_hops = 0;
};

/// Its tallies are as large as the fabric, so one serves a whole run.
class StreamMaker {
 public:
  /// `progress` hears the share of a stage's teams that have been added up.
  StreamMaker(const Fabric& fabric, const EngineOptions& options, Progress progress);

  /// On any state of the fabric.
  Stream make(const Fabric& fabric, const Stage& stage);

  bool approximate() const { return load_.approximate(); }

 private:
  Progress progress_;
  Load load_;
  Load connection_load_;  // connection; used only where links have faults
};

/// The seconds that a link is busy for each byte of payload in such messages.
double seconds_per_byte(const LinkKind& kind, Bytes message);

}  // namespace podsim
