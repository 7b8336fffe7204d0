// How far senders and teams have come, as fast-forwarding samples it.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/packet/kernel/event.h"

namespace podsim {

/// The progress of one sender: a queue pair, or an endpoint that makes its own packets.
struct MessageProgress {
  /// The packets that were simulated, to all peers: received for a queue pair, and made for an endpoint. Only the
  /// difference between two samples of the same message has a meaning.
  std::int64_t packets = 0;

  std::uint32_t message = 0;  // changes whenever the sender begins or ends a message
  std::uint32_t peers = 1;    // how many peers it sends to in turn
  std::uint32_t room = 0;     // how many packets to each peer can be skipped without reaching the message's end
  bool is_under_way = false;
};

/// The rounds that one endpoint has received in full or, if it only sends, has made.
struct RoundsDone {
  Picoseconds last_at = 0;  // Endpoint::round_ended_at
  std::uint32_t count = 0;
  bool may_run_ahead = false;  // whether it is a step within a domain, of a pipeline that crosses domains
};

/// The progress of one team of one stage.
struct TeamProgress {
  EndpointId first = 0;               // the team's first endpoint
  std::uint32_t room = 0;             // how many of its last rounds no member has begun, less one
  std::vector<RoundsDone> endpoints;  // of each endpoint that sends or receives anything
};

}  // namespace podsim
