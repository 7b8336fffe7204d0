// What both engines take and give.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "core/progress.h"
#include "topology/fabric.h"

namespace podsim {

struct EngineOptions {
  std::uint64_t seed = 0;
  int threads = 1;  // never changes a result
  bool detail = false;
  Progress progress;
  double max_events = 1e19;  // after which the packet engine gives up
};

/// What the packet engine counts, for a link or a whole run.
struct Congestion {
  std::uint64_t drops = 0;
  std::uint64_t pauses = 0;
  std::uint64_t ecn_marks = 0;
  std::uint64_t max_queue_bytes = 0;

  void add(const Congestion& more) {
    *this = {drops + more.drops, pauses + more.pauses, ecn_marks + more.ecn_marks,
             std::max(max_queue_bytes, more.max_queue_bytes)};
  }
  bool operator==(const Congestion&) const = default;
};

struct Detail {
  double length_s = 0;             // of the whole run
  std::vector<double> link_bytes;  // payload
  std::vector<double> link_busy_s;
  std::vector<Congestion> link_congestion;  // empty from the flow engine
  std::vector<double> finish_s;             // by chip
};

/// What sets the pace: a kind of link by its index, or else one of these, counted on from the last kind.
using Cause = std::uint16_t;
enum class OtherCause : std::uint8_t { send_rate, late_rank, latency };
inline Cause cause_of(const Fabric& fabric, OtherCause other) {
  return static_cast<Cause>(fabric.kinds().size() + static_cast<std::size_t>(other));
}
inline std::string name_of(const Fabric& fabric, Cause cause) {
  if (cause < fabric.kinds().size()) return fabric.kinds()[cause].name;
  return std::array{"send-rate", "late-rank", "latency"}.at(cause - fabric.kinds().size());
}

/// Whether the flow engine could name this bottleneck too.
inline bool is_flow_bottleneck(const Fabric& fabric, std::string_view bottleneck) {
  for (Cause cause = 0; cause <= cause_of(fabric, OtherCause::latency); ++cause) {
    if (name_of(fabric, cause) == bottleneck) return true;
  }
  return false;
}

struct StageTime {
  double start_s = 0;  // once its wait is over
  double end_s = 0;
  Cause cause = 0;
  Cause cause_so_far = 0;  // of the longest path that ends with it
};

struct Outcome {
  double time_s = 0;
  std::string bottleneck;  // as docs/results.md lists them; empty if nothing was sent
  bool approximate = false;
  std::uint64_t events = 0;
  double packet_hops = 0;  // of data: made by the packet engine; that it would make, from the flow engine
  Congestion congestion;
  std::uint64_t retransmits = 0;
  std::vector<StageTime> stages;
  Detail detail;  // empty unless asked for
};

}  // namespace podsim
