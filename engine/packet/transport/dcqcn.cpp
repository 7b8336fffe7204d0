#include "engine/packet/transport/dcqcn.h"

#include <algorithm>
#include <cmath>

namespace podsim {

double mark_probability(const Dcqcn& parameters, std::uint64_t queued_bytes) {
  if (queued_bytes <= parameters.k_min.count) return 0;
  if (queued_bytes > parameters.k_max.count) return 1;
  return parameters.p_max * static_cast<double>(queued_bytes - parameters.k_min.count) /
         (parameters.k_max.real() - parameters.k_min.real());
}

void DcqcnSender::on_cnp(const Dcqcn& parameters, Picoseconds now) {
  catch_up(parameters, now);
  if (last_cnp_ >= 0) {
    const Picoseconds quiet_intervals = (now - last_cnp_) / parameters.alpha_interval.picoseconds;
    alpha_ *= std::pow(1 - parameters.gain, static_cast<double>(quiet_intervals));
  }
  target_rate_ = current_rate_;
  current_rate_ =
      std::max(current_rate_ * (1 - alpha_ / 2), std::min(parameters.min_rate.bytes_per_second, line_rate_));
  alpha_ = (1 - parameters.gain) * alpha_ + parameters.gain;
  last_cnp_ = now;
  bytes_ = timer_count_ = byte_count_ = 0;
}

void DcqcnSender::send(const Dcqcn& parameters, Picoseconds now, std::uint64_t wire_bytes) {
  if (last_cnp_ < 0) return;
  catch_up(parameters, now);
  bytes_ += wire_bytes;
  while (parameters.increase_bytes.count > 0 && byte_count_ < bytes_ / parameters.increase_bytes.count) {
    ++byte_count_;
    increase(parameters);
  }
  // A packet that had to wait for the link does not delay the next one, or sharing a link would lower the rate.
  const auto gap = static_cast<Picoseconds>(rate().seconds_for({wire_bytes}) * 1e12);
  next_send_ = std::max(next_send_ + gap, now + gap / 2);
}

void DcqcnSender::catch_up(const Dcqcn& parameters, Picoseconds now) {
  if (last_cnp_ < 0) return;
  const auto due = static_cast<std::uint64_t>((now - last_cnp_) / parameters.increase_interval.picoseconds);
  while (timer_count_ < due) {
    timer_count_ = current_rate_ == line_rate_ ? due : timer_count_ + 1;
    increase(parameters);
  }
}

void DcqcnSender::increase(const Dcqcn& parameters) {
  const auto counts =
      std::ranges::minmax({timer_count_, parameters.increase_bytes.count > 0 ? byte_count_ : timer_count_});
  if (counts.min > parameters.recovery_steps) {
    target_rate_ +=
        static_cast<double>(counts.min - parameters.recovery_steps) * parameters.hyper_increase.bytes_per_second;
  } else if (counts.max >= parameters.recovery_steps) {
    target_rate_ += parameters.additive_increase.bytes_per_second;
  }
  target_rate_ = std::min(target_rate_, line_rate_);
  current_rate_ = (current_rate_ + target_rate_) / 2;
}

}  // namespace podsim
