// DCQCN (Zhu et al., SIGCOMM 2015): switches mark packets by the depth of a queue, and a sender cuts its rate when it
// is told of a mark and then feels its way back up.
#pragma once

#include <cstdint>

#include "engine/packet/event.h"
#include "topology/hardware.h"

namespace podsim {

double mark_probability(const Dcqcn& parameters, std::uint64_t queued_bytes);

/// Of one queue pair. Its timers start with the first notification. They need no events: what they would have done is
/// caught up with whenever the rate is used.
class DcqcnSender {
 public:
  explicit DcqcnSender(Bandwidth line_rate)
      : line_rate_(line_rate.bytes_per_second), current_rate_(line_rate_), target_rate_(line_rate_) {}

  void on_cnp(const Dcqcn& parameters, Picoseconds now);
  void send(const Dcqcn& parameters, Picoseconds now, std::uint64_t wire_bytes);

  Bandwidth rate() const { return {current_rate_}; }
  Picoseconds next_send() const { return next_send_; }

 private:
  void catch_up(const Dcqcn& parameters, Picoseconds now);
  void increase(const Dcqcn& parameters);

  double line_rate_;
  double current_rate_;
  double target_rate_;
  double alpha_ = 1;
  Picoseconds last_cnp_ = -1;
  Picoseconds next_send_ = 0;
  std::uint64_t bytes_ = 0;  // since the last notification, as are the next two
  std::uint64_t timer_count_ = 0;
  std::uint64_t byte_count_ = 0;
};

}  // namespace podsim
