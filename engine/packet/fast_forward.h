// Fast-forwarding: skipping the steady periods of a packet run.
//
// A skip moves no packet. The network stays as it is and the engine's clock stands still, while the work of the skipped
// period is taken out of what the senders have left: packets out of their current messages (steady_messages.h), or
// rounds out of their rings and pipelines (repeated_rounds.h). Whatever is due at a fixed time, such as a fault or the
// end of a delay, comes earlier by the length of the skip, and the results add that length back.
//
// Samples are taken between windows, at times that depend on nothing but the simulation. Results are therefore
// identical at any thread count.
#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <vector>

#include "engine/packet/forward/link_totals.h"
#include "engine/packet/forward/skip.h"
#include "engine/packet/partition.h"

namespace podsim {

/// What the skipped periods of a run would have added to its totals.
struct SkippedTotals {
  Picoseconds time = 0;
  std::uint64_t packet_hops = 0;
  std::uint64_t retransmits = 0;
  Congestion congestion;
};

class FastForward {
 public:
  FastForward(NetworkState& net, std::span<Partition> partitions);

  /// The least memory that the samples take, for so many links and senders.
  static std::uint64_t bytes_for(std::uint64_t links, std::uint64_t senders);

  /// Takes a sample if one is due, and skips if the run is steady. `now` is the end of the window that was run last,
  /// and `packet_hops` counts those simulated so far. Returns whether anything was skipped.
  bool try_to_skip(Picoseconds now, std::uint64_t packet_hops) {
    return now >= next_sample_at_ && packet_hops >= next_sample_hops_ && sample(now, packet_hops);
  }

  const SkippedTotals& skipped() const { return skipped_; }

  /// Adds the skipped periods to each link's counters. It is called once, when the run is over.
  void add_to_links();

 private:
  /// What a skip takes out.
  enum class Unit : std::uint8_t { packets, rounds };

  /// The network at the end of an interval. Neither kind of sample counts the skips of its own unit, so that a skip
  /// does not disturb the rates that the next one uses.
  struct Sample {
    NetworkTotals totals;
    std::vector<BufferUse> buffers;           // by ingress port, during the interval
    std::vector<std::uint64_t> queued_bytes;  // by link; only for Unit::packets, as is the next
    std::vector<MessageProgress> senders;
    std::vector<TeamProgress> teams;  // only for Unit::rounds
  };

  /// The last three samples, oldest first.
  using History = std::deque<Sample>;

  bool sample(Picoseconds now, std::uint64_t packet_hops);
  NetworkTotals totals(Picoseconds now, std::uint64_t packet_hops) const;
  bool try_to_skip_rounds(Picoseconds now, const Sample& latest);
  bool try_to_skip_packets(Picoseconds now, Sample latest);
  Picoseconds longest_skip(Picoseconds now, const History& history, Unit unit) const;
  void pass_time(Picoseconds now, Picoseconds length, const History& history, Unit unit);
  static bool is_timer(const Event& event, Unit unit);

  NetworkState& net_;
  std::span<Partition> partitions_;
  Picoseconds shortest_interval_;
  Picoseconds interval_;  // until the next sample
  Picoseconds next_sample_at_ = 0;
  std::uint64_t next_sample_hops_ = 0;
  const Fabric* fabric_state_ = nullptr;  // at the last sample

  History by_messages_;
  Picoseconds messages_since_ = 0;  // the first sample of the current messages, by the engine's clock
  Picoseconds skipped_before_ = 0;  // the time that had been skipped by then

  History by_rounds_;
  std::uint32_t round_samples_ = 0;       // of the current teams, less those that led to a skip
  std::vector<BufferUse> round_buffers_;  // since the last sample in `by_rounds_`

  NetworkTotals in_messages_;  // what the skips of Unit::packets stand for
  NetworkTotals in_rounds_;    // likewise for Unit::rounds
  SkippedTotals skipped_;      // the sums of both
};

}  // namespace podsim
