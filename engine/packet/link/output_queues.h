// The queues of Ultra Ethernet's switches. Each output has its own queue for data, sized by what its link sends in one
// round trip of the network (the bandwidth-delay product, BDP), and one twice as large for headers and replies.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include "engine/packet/link/network_scale.h"

namespace podsim {

/// The size of a data queue, in BDPs.
inline int queue_round_trips(const UltraEthernet& transport) { return transport.trimming ? 1 : 5; }

/// The limits of every output's queues. `share` is the share of its rate that faults leave the link.
class OutputQueues {
 public:
  OutputQueues(const Fabric& fabric, const UltraEthernet& transport, const NetworkScale& scale)
      : fabric_(fabric),
        transport_(transport),
        queue_time_(scale.round_trip * queue_round_trips(transport)),
        payload_(fabric.cable(Tier::scale_out).packet.real()),
        header_(fabric.cable(Tier::scale_out).header.real()),
        control_(fabric.links().size()) {
    for (const LinkKind& kind : fabric.kinds()) {
      bdp_packets_.push_back(kind.usable().bytes_per_second * Time{scale.round_trip}.seconds() / (payload_ + header_));
      if (kind.tier == Tier::scale_out) least_bdp_ = std::min(least_bdp_, bdp_packets_.back() * payload_);
    }
  }

  /// How long a full data queue takes to drain.
  Picoseconds queue_time() const { return queue_time_; }
  bool trims() const { return transport_.trimming; }

  /// Whether the data queue can hold that much payload. It always holds one packet.
  bool holds(LinkId link, double share, std::uint64_t bytes) const {
    return static_cast<double>(bytes) <= share * least_bdp_ ||
           static_cast<double>(bytes) <= payload_of(link, share * queue_round_trips(transport_));
  }

  /// The probability of an ECN mark: 0 up to 0.2 BDP of queued payload, and rising linearly to 1 at 0.8 BDP.
  double mark_probability(LinkId link, double share, std::uint64_t bytes) const {
    if (static_cast<double>(bytes) <= 0.2 * share * least_bdp_) return 0;
    const double low = payload_of(link, 0.2 * share);
    const double excess = static_cast<double>(bytes) - low;
    return excess <= 0 ? 0 : excess / std::max(excess, payload_of(link, 0.8 * share) - low);
  }

  /// Takes a place in the queue for headers and replies. Returns false if the queue is full.
  bool admit_control(LinkId link, double share) {
    const double bytes = (control_[link].waiting + 1) * header_;
    if (bytes > share * least_bdp_ &&
        bytes > 2 * payload_of(link, share * queue_round_trips(transport_)) * (1 + header_ / payload_))
      return false;
    ++control_[link].waiting;
    return true;
  }

  void note_control_sent(LinkId link) {
    --control_[link].waiting;
    ++control_[link].in_a_row;
  }

  /// Whether data goes next, ahead of headers and replies. If so, their count starts again. A NIC allows ten of them.
  /// A switch allows the bytes of 16 full packets, so that trimmed headers cannot keep out all data for ever.
  bool take_turn_for_data(LinkId link, bool is_nic) {
    const std::uint32_t sent = control_[link].in_a_row;
    if (is_nic ? sent < 10 : sent * header_ < 16 * (payload_ + header_)) return false;
    control_[link].in_a_row = 0;
    return true;
  }

  void note_data_sent(LinkId link) { control_[link].in_a_row = 0; }

 private:
  /// The headers and replies of one output.
  struct Control {
    std::uint32_t waiting = 0;
    std::uint32_t in_a_row = 0;
  };

  /// The payload of the whole packets that make up so many of the link's BDPs.
  double payload_of(LinkId link, double bdps) const {
    return std::ceil(bdps * bdp_packets_[fabric_.link(link).kind]) * payload_;
  }

  const Fabric& fabric_;
  UltraEthernet transport_;
  Picoseconds queue_time_;
  double payload_;  // bytes of a full packet
  double header_;
  double least_bdp_ =
      std::numeric_limits<double>::max();  // of any link, as payload; short queues need no other look-up
  std::vector<double> bdp_packets_;        // by kind of link
  std::vector<Control> control_;           // by link
};

}  // namespace podsim
