// DCQCN congestion control (Zhu et al., SIGCOMM 2015). A switch marks packets with ECN by the depth of its queue, the
// receiver answers with a congestion notification packet (CNP), and the sender cuts its rate and then raises it in
// steps.
#pragma once

#include <cstdint>

#include "engine/packet/kernel/event.h"
#include "topology/hardware.h"

namespace podsim {

/// The probability of an ECN mark: 0 up to `k_min` queued bytes, rising linearly to `p_max` at `k_max`, and 1 beyond.
double mark_probability(const Dcqcn& parameters, std::uint64_t queued_bytes);

/// The sending rate of one queue pair (DCQCN's reaction point). Its timers start with the first CNP. They need no
/// events, because their effect is computed whenever the rate is used.
class DcqcnSender {
 public:
  explicit DcqcnSender(Bandwidth line_rate)
      : line_rate_(line_rate.bytes_per_second), current_rate_(line_rate_), target_rate_(line_rate_) {}

  /// Cuts the rate, and restarts the timers and the byte counter.
  void on_cnp(const Dcqcn& parameters, Picoseconds now);

  /// Counts a packet that is sent at `now`, and paces the next one.
  void send(const Dcqcn& parameters, Picoseconds now, std::uint64_t wire_bytes);

  Bandwidth rate() const { return {current_rate_}; }

  /// The earliest time at which the rate allows another packet.
  Picoseconds next_send() const { return next_send_; }

 private:
  /// Applies the increases that the rate timer would have made up to `now`.
  void catch_up(const Dcqcn& parameters, Picoseconds now);

  /// Makes one step of fast recovery, additive increase or hyper increase.
  void increase(const Dcqcn& parameters);

  double line_rate_;           // in bytes a second, like the next two
  double current_rate_;        // the paper's Rc
  double target_rate_;         // the paper's Rt
  double alpha_ = 1;           // the estimate of congestion, from 0 to 1; a CNP cuts the rate by alpha / 2
  Picoseconds last_cnp_ = -1;  // negative before the first CNP
  Picoseconds next_send_ = 0;
  std::uint64_t bytes_ = 0;        // sent since the last CNP
  std::uint64_t timer_count_ = 0;  // expiries of the rate timer since the last CNP
  std::uint64_t byte_count_ = 0;   // expiries of the byte counter since the last CNP
};

}  // namespace podsim
