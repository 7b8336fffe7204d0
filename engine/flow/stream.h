// A stream is a stage as the flow engine sees it: connections that advance in step.
//
// Alone, a stream takes the longer of two times: its longest chain of dependent sends, each paying its latency and its
// bytes, and the time of its busiest link plus the latency of one path. It holds its links for the first part of that
// time, and its last bytes then take `tail_s` to arrive. A pipeline takes the time of its busiest link, plus the time
// for one chunk to pass along its longest path. A connection with a rate of its own counts as one more link.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "collectives/program.h"
#include "core/progress.h"
#include "engine/flow/rate_solver.h"
#include "engine/outcome.h"
#include "topology/fabric.h"

namespace podsim {

/// How many constraints the rate solver has: one for each link, then one for each node's send rate, and then one for
/// each chip, which holds the rate of sums of the group that begins with it.
inline std::size_t constraints_of(const Fabric& fabric) {
  return fabric.links().size() + fabric.nodes() + fabric.chips();
}

/// The cause to name when a constraint limits a stream: the kind of its link, or the send rate.
inline Cause kind_of_constraint(const Fabric& fabric, std::uint32_t constraint) {
  return constraint < fabric.links().size() ? fabric.link(constraint).kind : cause_of(fabric, OtherCause::send_rate);
}

/// The load and the timing of one stage. Bytes and rates are those of the stage's heaviest connection.
struct Stream {
  std::vector<Use> uses;     // the seconds that each bundle leader or send rate is busy for each of `bytes`
  double bytes = 0;          // sent by the heaviest connection, over all rounds
  double flowing_s = 0;      // how long the stream holds its links when it runs alone
  double tail_s = 0;         // from its last send until the stage ends
  double latency_share = 0;  // the share of `flowing_s` that is due to latency
  Cause busiest_kind = 0;    // the kind of the constraint that it loads most
  double packet_hops = 0;    // the hops that the packet engine would simulate for it
};

/// The streams of stages that have the same connections, and their loads.
struct AlikeStreams {
  std::vector<Stream> streams;  // without their uses, which `uses_of` gives
  std::vector<LinkLoad> loads;
};

/// Turns stages into streams. Its scratch arrays are as large as the fabric, so one maker serves a whole run.
class StreamMaker {
 public:
  /// `progress` is called with the number of stages whose loads have been added up, in fractions.
  StreamMaker(const Fabric& fabric, const EngineOptions& options, Progress progress);

  /// Routes a stage's connections in `fabric`, which may be any state of the constructor's fabric. Throws a
  /// CutOff error if dead links leave one of them without a route.
  Stream make(const Fabric& fabric, const Stage& stage);

  /// The same for stages that have the same connections (alike_stages.h), which are routed only once. The progress
  /// counts on from `stages_done`.
  AlikeStreams make_alike(const Fabric& fabric, std::span<const Stage* const> stages, std::size_t stages_done);

  /// Whether any stream's loads were drawn at random instead of hashed one by one.
  bool approximate() const { return load_.approximate(); }

 private:
  class Timing;

  /// Returns the loads of a stage, and gives each team's paths to the `timings`.
  std::vector<LinkLoad> route(const Fabric& fabric, const Stage& stage, std::span<Timing> timings,
                              std::size_t stages_done);

  Progress progress_;
  double done_ = 0;  // the latest progress
  std::uint64_t seed_;
  Load load_;             // the loads of the stage that is being made
  Load connection_load_;  // the loads of one connection; used only where links have faults
};

/// The Stream::uses of some of a stage's loads.
std::vector<Use> uses_of(const Fabric& fabric, std::span<const LinkLoad> loads, Bytes message);

/// The seconds that a link is busy for each byte of payload, headers included, when messages have this size.
double seconds_per_byte(const LinkKind& kind, Bytes message);

}  // namespace podsim
