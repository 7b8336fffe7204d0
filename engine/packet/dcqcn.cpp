#include "engine/packet/dcqcn.h"

#include <algorithm>
#include <cmath>

namespace podsim {

double mark_probability(const Dcqcn& rules, std::uint64_t queued_bytes) {
  if (queued_bytes <= rules.k_min.count) return 0;
  if (queued_bytes > rules.k_max.count) return 1;
  return rules.p_max * static_cast<double>(queued_bytes - rules.k_min.count) /
         (rules.k_max.real() - rules.k_min.real());
}

void DcqcnSender::notify(const Dcqcn& rules, Picoseconds now) {
  catch_up(rules, now);
  if (notified_ >= 0) {
    const Picoseconds quiet_intervals = (now - notified_) / rules.alpha_interval.picoseconds;
    alpha_ *= std::pow(1 - rules.gain, static_cast<double>(quiet_intervals));
  }
  target_ = current_;
  current_ = std::max(current_ * (1 - alpha_ / 2), std::min(rules.min_rate.bytes_per_second, line_));
  alpha_ = (1 - rules.gain) * alpha_ + rules.gain;
  notified_ = now;
  bytes_ = timer_count_ = byte_count_ = 0;
}

void DcqcnSender::send(const Dcqcn& rules, Picoseconds now, std::uint64_t wire_bytes) {
  if (notified_ < 0) return;
  catch_up(rules, now);
  bytes_ += wire_bytes;
  while (rules.increase_bytes.count > 0 && byte_count_ < bytes_ / rules.increase_bytes.count) {
    ++byte_count_;
    increase(rules);
  }
  // A packet that had to wait for the link does not put off the next, or sharing a link would lower the rate.
  const auto gap = static_cast<Picoseconds>(rate().seconds_for({wire_bytes}) * 1e12);
  next_send_ = std::max(next_send_ + gap, now + gap / 2);
}

void DcqcnSender::catch_up(const Dcqcn& rules, Picoseconds now) {
  if (notified_ < 0) return;
  const auto due = static_cast<std::uint64_t>((now - notified_) / rules.increase_interval.picoseconds);
  while (timer_count_ < due) {
    timer_count_ = current_ == line_ ? due : timer_count_ + 1;
    increase(rules);
  }
}

void DcqcnSender::increase(const Dcqcn& rules) {
  const auto counts = std::ranges::minmax({timer_count_, rules.increase_bytes.count > 0 ? byte_count_ : timer_count_});
  if (counts.min > rules.recovery_steps) {
    target_ += static_cast<double>(counts.min - rules.recovery_steps) * rules.hyper_increase.bytes_per_second;
  } else if (counts.max >= rules.recovery_steps) {
    target_ += rules.additive_increase.bytes_per_second;
  }
  target_ = std::min(target_, line_);
  current_ = (current_ + target_) / 2;
}

}  // namespace podsim
