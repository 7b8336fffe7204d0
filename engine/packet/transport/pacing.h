// Spaces a connection's packets so that it keeps to a rate.
#pragma once

#include <algorithm>
#include <cmath>

#include "engine/packet/kernel/event.h"

namespace podsim {

/// Returns when the next packet may go, if one that takes `seconds` at the connection's rate goes now and was allowed
/// to from `allowed_at`. A connection that other traffic has delayed may catch up by one packet, as with a token
/// bucket.
inline Picoseconds next_paced_send(Picoseconds allowed_at, Picoseconds now, double seconds) {
  const auto interval = static_cast<Picoseconds>(std::ceil(std::min(seconds, 3600.0) * 1e12));
  return std::max(allowed_at, now - interval) + interval;
}

}  // namespace podsim
