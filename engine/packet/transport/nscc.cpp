#include "engine/packet/transport/nscc.h"

#include <algorithm>

namespace podsim {
namespace {

constexpr double picoseconds_per_microsecond = 1e6;

double time_since(Picoseconds then, Picoseconds now) { return static_cast<double>(now - then); }

}  // namespace

NsccParameters::NsccParameters(const NetworkScale& scale, const Cable& cable, bool trimming)
    : round_trip(static_cast<double>(scale.round_trip)),
      rate(scale.nic_rate.bytes_per_second / 1e12),
      payload(cable.packet.real()),
      packet(payload + cable.header.real()),
      target(trimming ? 0.75 * round_trip : round_trip),
      gain(round_trip * rate / 150e3) {}

double NsccWindow::largest(const NsccParameters& rules) const {
  return std::max(rules.packet, 1.5 * base_ * rules.rate);
}

void NsccWindow::resize(const NsccParameters& rules, double bytes) {
  window_ = std::clamp(bytes, rules.packet, largest(rules));
}

void NsccWindow::on_ack(const NsccParameters& rules, const Ack& ack, double in_flight, Picoseconds now) {
  double delay = mean_delay_;
  if (ack.round_trip) {
    base_ = std::min(base_, *ack.round_trip);
    delay = *ack.round_trip - base_;
    // A long delay without a mark comes from one bad path, so it should not shrink the window of all.
    average(!ack.marked && delay > rules.target ? base_ / 4 : delay);
  }
  period_bytes_ += ack.bytes;
  increase_bytes_ += ack.bytes;
  bytes_to_ignore_ -= ack.bytes;
  if (quick_adapt(rules, ack.marked, delay, in_flight, now)) return;
  if (ack.marked) {
    if (delay >= rules.target) decrease(rules, now);
  } else if (delay >= rules.target) {
    increase_ += 5 * rules.payload * rules.gain * ack.bytes;
  } else {
    increase_below_target(rules, ack.bytes, delay);
  }
  resize(rules, window_);
  if (increase_bytes_ > 8 * rules.packet || time_since(increased_at_, now) > rules.round_trip)
    apply_increase(rules, now);
}

void NsccWindow::on_nak(const NsccParameters& rules, double bytes, double in_flight, Picoseconds now) {
  bytes_to_ignore_ -= bytes;
  average(rules.round_trip);
  saw_nak_ = true;
  if (!quick_adapt(rules, true, 0, in_flight, now)) resize(rules, window_ - bytes);
}

/// Under heavy congestion, sets the window to what got through in the last period. Returns whether the reply should
/// have no other effect: it made that cut, or it reports the congestion that the cut has answered.
bool NsccWindow::quick_adapt(const NsccParameters& rules, bool marked, double delay, double in_flight,
                             Picoseconds now) {
  if (!marked || bytes_to_ignore_ <= 0) {
    if (now <= period_end_) return false;
    const bool cuts = period_end_ != 0 && (saw_nak_ || delay > 4 * rules.target) && period_bytes_ < largest(rules) / 8;
    if (cuts) resize(rules, period_bytes_);
    period_bytes_ = 0;
    period_end_ = now + static_cast<Picoseconds>(base_ + rules.target);
    if (!cuts) return false;
    bytes_to_ignore_ = in_flight;
    saw_nak_ = false;
  }
  increase_ = increase_bytes_ = 0;
  return true;
}

/// The fast increase on an idle network, and otherwise one in proportion to the distance from the target.
void NsccWindow::increase_below_target(const NsccParameters& rules, double bytes, double delay) {
  const bool is_undelayed = delay < picoseconds_per_microsecond;
  undelayed_bytes_ = is_undelayed ? undelayed_bytes_ + bytes : 0;
  in_fast_increase_ = is_undelayed && (in_fast_increase_ || undelayed_bytes_ > window_);
  if (in_fast_increase_) {
    window_ += 0.25 * rules.gain * bytes;
  } else {
    increase_ += 4 * rules.payload * rules.gain * bytes * (rules.target - delay) / (12 * picoseconds_per_microsecond);
  }
}

void NsccWindow::decrease(const NsccParameters& rules, Picoseconds now) {
  in_fast_increase_ = false;
  undelayed_bytes_ = 0;
  if (mean_delay_ <= rules.target || time_since(decreased_at_, now) <= base_) return;
  window_ *= std::max(0.5, 1 - 0.8 * (mean_delay_ - rules.target) / mean_delay_);
  decreased_at_ = now;
}

void NsccWindow::apply_increase(const NsccParameters& rules, Picoseconds now) {
  double more = increase_ / window_;
  if (time_since(topped_up_at_, now) > rules.round_trip) {
    more += 0.15 * rules.payload * rules.gain;
    topped_up_at_ = now;
  }
  resize(rules, window_ + more);
  increase_ = increase_bytes_ = 0;
  increased_at_ = now;
}

}  // namespace podsim
