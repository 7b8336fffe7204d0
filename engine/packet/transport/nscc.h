// NSCC, Ultra Ethernet's congestion control at the sender, as the consortium's simulator has it (uet-htsim, 40ccb05).
// A window of bytes grows or shrinks by two signals: whether an ACK echoes an ECN mark, and the queueing delay.
// docs/ultra-ethernet.md lists the rules. Sizes include headers, and times are in picoseconds.
#pragma once

#include <optional>

#include "engine/packet/link/network_scale.h"

namespace podsim {

/// The constants that all senders of a network share.
struct NsccParameters {
  NsccParameters(const NetworkScale& scale, const Cable& cable, bool trimming);

  double round_trip;  // the longest of the idle network
  double rate;        // of a NIC, in bytes a picosecond
  double payload;     // of a full packet
  double packet;      // a full packet, which is the least window
  double target;      // the queueing delay that senders aim at
  double gain;        // the bandwidth-delay product over that of the reference network, which is 150 kB
};

/// The window of one connection.
class NsccWindow {
 public:
  /// What one ACK tells the sender.
  struct Ack {
    double bytes = 0;                  // newly acknowledged
    std::optional<double> round_trip;  // absent if it is unclear which transmission the ACK answers
    bool marked = false;
  };

  explicit NsccWindow(const NsccParameters& rules) : base_(rules.round_trip), window_(largest(rules)) {}

  double bytes() const { return window_; }

  /// `in_flight` is what is still unanswered after this ACK or NAK.
  void on_ack(const NsccParameters& rules, const Ack& ack, double in_flight, Picoseconds now);
  void on_nak(const NsccParameters& rules, double bytes, double in_flight, Picoseconds now);
  void on_timeout(const NsccParameters& rules, double bytes) { resize(rules, window_ - bytes); }

 private:
  double largest(const NsccParameters& rules) const;
  void resize(const NsccParameters& rules, double bytes);
  void average(double delay) { mean_delay_ += 0.0125 * (delay - mean_delay_); }
  bool quick_adapt(const NsccParameters& rules, bool marked, double delay, double in_flight, Picoseconds now);
  void increase_below_target(const NsccParameters& rules, double bytes, double delay);
  void decrease(const NsccParameters& rules, Picoseconds now);
  void apply_increase(const NsccParameters& rules, Picoseconds now);

  double base_;  // the least round trip seen
  double window_;
  double mean_delay_ = 0;
  double increase_ = 0;         // saved up since `increased_at_`; the window gains this divided by itself
  double increase_bytes_ = 0;   // acknowledged since `increased_at_`
  double undelayed_bytes_ = 0;  // acknowledged in a row with under 1 us of delay
  double period_bytes_ = 0;     // acknowledged in this period of quick adapt
  double bytes_to_ignore_ = 0;  // in flight at the last quick adapt, and not yet answered
  Picoseconds period_end_ = 0;  // 0 before the first reply
  Picoseconds increased_at_ = 0;
  Picoseconds topped_up_at_ = 0;  // the last time of the small increase that comes once a round trip
  Picoseconds decreased_at_ = 0;
  bool in_fast_increase_ = false;
  bool saw_nak_ = false;  // since the last quick adapt
};

}  // namespace podsim
