// A stage as the flow engine sees it: connections that advance in step.
//
// Alone, a stream takes the longer of its longest dependency chain, each send paying its latency and its bytes, and the
// time of its busiest link plus the latency of one path. It holds links for the first part of that time, and its last
// bytes then take `tail_s` to land.
#pragma once

#include <cstdint>
#include <vector>

#include "collectives/program.h"
#include "core/progress.h"
#include "engine/flow/max_min.h"
#include "topology/fabric.h"

namespace podsim {

struct Stream {
  std::vector<Use> uses;  // by bundle leader: the seconds it is busy for each byte that one connection sends
  double bytes = 0;       // that each connection sends, over all rounds
  double flowing_s = 0;
  double tail_s = 0;
  double latency_share = 0;  // of flowing_s
  std::uint16_t busiest_kind = 0;
  double packet_hops = 0;
};

/// `progress` hears the share of the teams that have been added up.
Stream make_stream(const Fabric& fabric, const Stage& stage, Time step_latency, Load& load, const Progress& progress);

/// The seconds that a link is busy for each byte of payload in such messages.
double seconds_per_byte(const LinkKind& kind, Bytes message);

}  // namespace podsim
