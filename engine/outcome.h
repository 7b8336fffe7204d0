// The options that both engines take, and the results that both return.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "core/progress.h"
#include "topology/fabric.h"

namespace podsim {

/// How to run an engine.
struct EngineOptions {
  std::uint64_t seed = 0;     // for every hashed choice, such as ECMP paths, ECN marks and losses
  int threads = 1;            // the count never changes a result
  bool detail = false;        // whether to fill Outcome::detail
  Progress progress;          // called with the share of the run that is done; may be empty
  double max_events = 1e19;   // the packet engine gives up past this, once it has also doubled the forecast's hops
  bool fast_forward = false;  // whether the packet engine may skip steady periods
};

/// The packet engine's congestion counters, for one link or a whole run.
struct Congestion {
  std::uint64_t drops = 0;   // packets lost, for any reason
  std::uint64_t pauses = 0;  // PFC XOFF frames; they count against the link that they pause
  std::uint64_t ecn_marks = 0;
  std::uint64_t max_queue_bytes = 0;  // the most payload of through traffic that waited at one egress port
  std::uint64_t trims = 0;            // data packets cut to their headers, since the queue was full

  /// Adds up the counts, and keeps the larger of the two queue depths.
  void add(const Congestion& more) {
    *this = {drops + more.drops, pauses + more.pauses, ecn_marks + more.ecn_marks,
             std::max(max_queue_bytes, more.max_queue_bytes), trims + more.trims};
  }
  bool operator==(const Congestion&) const = default;
};

/// The results for each link and each chip.
struct Detail {
  double duration_s = 0;                    // the duration of the whole run
  std::vector<double> link_bytes;           // by link: the payload that it carried
  std::vector<double> link_busy_s;          // by link: the time that it spent sending
  std::vector<Congestion> link_congestion;  // by link; empty from the flow engine
  std::vector<double> finish_s;             // by chip: when its last stage ended
};

/// What limits a stage's time: the index of a kind of link in Fabric::kinds(), or an OtherCause counted on from the
/// last kind.
using Cause = std::uint16_t;

/// The causes that are not links: a node's send rate (Costs), a rank that begins late (Program::late), and latency.
/// Only the packet engine gives those after latency.
enum class OtherCause : std::uint8_t { send_rate, late_rank, latency, loss, dcqcn, pauses, credits, nscc };

inline Cause cause_of(const Fabric& fabric, OtherCause other) {
  return static_cast<Cause>(fabric.kinds().size() + static_cast<std::size_t>(other));
}

/// The name of a cause, as Outcome::bottleneck gives it.
inline std::string name_of(const Fabric& fabric, Cause cause) {
  if (cause < fabric.kinds().size()) return fabric.kinds()[cause].name;
  return std::array{"send-rate", "late-rank", "latency", "loss", "dcqcn", "pauses", "credits", "nscc"}.at(
      cause - fabric.kinds().size());
}

/// Whether a bottleneck is one that the flow engine names, rather than an effect that only the packet engine models.
inline bool is_flow_bottleneck(const Fabric& fabric, std::string_view bottleneck) {
  for (Cause cause = 0; cause <= cause_of(fabric, OtherCause::latency); ++cause) {
    if (name_of(fabric, cause) == bottleneck) return true;
  }
  return false;
}

/// When one stage ran, and what limited it.
struct StageTime {
  double start_s = 0;  // after Stage::wait; for a delay, before it
  double end_s = 0;
  Cause cause = 0;  // the dominant cause of the stage's own time
  Cause critical_path_cause =
      0;  // the dominant cause along the critical path that ends with this stage, by the flow engine
};

/// The result of running one program on one engine.
struct Outcome {
  double time_s = 0;         // when the last stage ended
  std::string bottleneck;    // one of the names in docs/results.md; empty if nothing was sent
  bool approximate = false;  // whether link loads were drawn at random instead of hashed, or time was skipped
  double skipped = 0;        // the share of `time_s` that the packet engine skipped
  std::uint64_t events = 0;  // how many events the engine handled
  double packet_hops = 0;    // links crossed by data packets; the flow engine predicts the packet engine's count
  Congestion congestion;
  std::uint64_t retransmits = 0;  // data packets sent again
  std::vector<StageTime> stages;  // by StageId
  Detail detail;                  // its vectors are empty without EngineOptions::detail
};

}  // namespace podsim
