#include "engine/packet/fast_forward.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "engine/packet/forward/repeated_rounds.h"
#include "engine/packet/forward/steady_messages.h"
#include "engine/packet/forward/steady_queues.h"
#include "engine/packet/link/credits.h"

namespace podsim {
namespace {

/// Samples are this many hops apart for each link and sender, so that they cost little beside the simulation.
constexpr std::uint64_t hops_per_sampled_value = 24;

/// How many times as long as its two intervals a skip may be. Rates that answer ECN marks wander, and are trusted for
/// less.
constexpr double longest_skip_ratio = 96;
constexpr double longest_skip_ratio_with_marks = 2;

/// Once DCQCN has cut a rate, an interval must span this many periods of its rate timer.
constexpr Picoseconds dcqcn_timers_per_interval = 32;

/// Long enough for a round trip, and for many packets, on every kind of link.
Picoseconds shortest_interval_on(const Fabric& fabric, std::uint32_t train) {
  double seconds = 0;
  for (const LinkKind& kind : fabric.kinds())
    seconds = std::max({seconds, 12 * kind.cable.latency.seconds(), 64.0 * train * packet_seconds(kind.cable)});
  return static_cast<Picoseconds>(std::ceil(std::min(seconds, 86'400.0) * 1e12));
}

}  // namespace

FastForward::FastForward(NetworkState& net, std::span<Partition> partitions)
    : net_(net),
      partitions_(partitions),
      shortest_interval_(shortest_interval_on(net.fabric, net.train)),
      interval_(shortest_interval_) {}

std::uint64_t FastForward::bytes_for(std::uint64_t links, std::uint64_t senders) {
  return links * (sizeof(Congestion) + sizeof(LinkTotals) + sizeof(std::uint64_t)) + senders * sizeof(MessageProgress);
}

NetworkTotals FastForward::totals(Picoseconds now, std::uint64_t packet_hops) const {
  NetworkTotals totals{.time = now, .packet_hops = packet_hops};
  for (const Partition& partition : partitions_) totals.retransmits += partition.counters().retransmits;
  totals.links.reserve(net_.ports.size());
  for (LinkId link = 0; link < net_.ports.size(); ++link)
    totals.links.push_back({net_.ports[link].busy, net_.ports[link].bytes, net_.congestion[link]});
  return totals;
}

bool FastForward::sample(Picoseconds now, std::uint64_t packet_hops) {
  if (const Fabric* state = &net_.timeline.at(now); std::exchange(fabric_state_, state) != state) {
    by_messages_.clear();
    by_rounds_.clear();
  }
  Sample latest{.totals = totals(now, packet_hops), .buffers = net_.buffers.take_use()};
  const bool skipped_rounds = try_to_skip_rounds(now, latest);
  const bool skipped_packets = try_to_skip_packets(now, std::move(latest));
  // Intervals grow with the time that the messages have been unsteady, until they span the swings of the rates.
  if (!skipped_packets) interval_ = std::max(shortest_interval_, (now - messages_since_) / 3);
  next_sample_at_ = now + interval_;
  next_sample_hops_ = packet_hops + hops_per_sampled_value * (net_.ports.size() + net_.endpoints.senders());
  return skipped_rounds || skipped_packets;
}

bool FastForward::try_to_skip_packets(Picoseconds now, Sample latest) {
  latest.senders = net_.endpoints.message_progress(now);
  latest.queued_bytes.reserve(net_.ports.size());
  for (LinkId link = 0; link < net_.ports.size(); ++link) {
    const std::uint16_t owner = net_.links[net_.fabric.link(link).reverse].partition;
    latest.queued_bytes.push_back(partitions_[owner].waiting_bytes(link));
  }
  History& history = by_messages_;
  if (history.empty() || !same_messages(history.back().senders, latest.senders)) {
    history.clear();
    messages_since_ = now;
    skipped_before_ = skipped_.time;
  }
  if (history.size() == 3) history.pop_front();
  history.push_back(std::move(latest));
  if (history.size() < 3 || !credited_queues_are_steady(net_.links, {history[0].totals, history[0].queued_bytes},
                                                        {history[2].totals, history[2].queued_bytes}))
    return false;
  const auto senders_of = [&](std::size_t index) {
    return MessageSample{history[index].totals.time, history[index].senders};
  };
  const Skip skip = plan_message_skip({senders_of(0), senders_of(1), senders_of(2)},
                                      now - messages_since_ + skipped_.time - skipped_before_,
                                      longest_skip(now, history, Unit::packets));
  if (skip.length < shortest_interval_) return false;
  net_.endpoints.skip_packets(skip.work, skip.length);
  pass_time(now, skip.length, history, Unit::packets);
  return true;
}

bool FastForward::try_to_skip_rounds(Picoseconds now, const Sample& latest) {
  round_buffers_.resize(latest.buffers.size());
  for (std::size_t port = 0; port < latest.buffers.size(); ++port) {
    BufferUse& use = round_buffers_[port];
    use = {std::max(use.peak, latest.buffers[port].peak), use.paused || latest.buffers[port].paused};
  }
  std::vector<TeamProgress> teams = net_.endpoints.team_progress();
  History& history = by_rounds_;
  if (teams.empty() || std::ranges::count(teams, 0U, &TeamProgress::room) > 0) return false;
  if (history.empty() || !same_teams(history.back().teams, teams)) {
    history.clear();
    round_samples_ = 0;
  } else if (rounds_between(history.back().teams, teams) < std::max(1U, round_samples_ * round_samples_ / 8)) {
    return false;
  }
  if (history.size() == 3) history.pop_front();
  history.push_back({.totals = latest.totals, .buffers = std::exchange(round_buffers_, {}), .teams = std::move(teams)});
  history.back().totals.add(in_messages_);
  // At the first sample some endpoints may not have completed a round, so no period is measured from it.
  if (++round_samples_ < 4) return false;
  const Skip skip = plan_round_skip({history[0].teams, history[1].teams, history[2].teams},
                                    has_full_scale_out_link(net_.fabric, history[0].totals, history[2].totals),
                                    longest_skip(now, history, Unit::rounds));
  if (skip.length == 0) return false;
  --round_samples_;
  net_.endpoints.skip_rounds(history[2].teams, skip.work, skip.length);
  pass_time(now, skip.length, history, Unit::rounds);
  return true;
}

/// Whether an event is due at a fixed time, whatever is skipped before it. The wait before a round repeats with the
/// rounds, so a skip of rounds leaves it as it is.
bool FastForward::is_timer(const Event& event, Unit unit) {
  return event.is(LocalEventKind::task_start) || (unit == Unit::packets && event.is(LocalEventKind::round_ready));
}

/// The longest skip that the network allows, whatever the senders' rates are.
Picoseconds FastForward::longest_skip(Picoseconds now, const History& history, Unit unit) const {
  const Picoseconds measured = history[2].totals.time - history[0].totals.time;
  const Congestion counted = history[2].totals.congestion();
  const Congestion before = history[0].totals.congestion();
  // RoCE's timeouts are too long to average out, and NSCC's windows have not settled while queues overflow.
  const bool mends_random_loss = net_.output_queues && net_.roce.loss_rate > 0;
  if (counted.trims > before.trims || (counted.drops > before.drops && !mends_random_loss)) return 0;
  if (!buffers_are_steady(net_.fabric, history[1].buffers, history[2].buffers,
                          history[2].totals.time - history[1].totals.time))
    return 0;
  double ratio = longest_skip_ratio;
  if (net_.roce.dcqcn && counted.ecn_marks > 0) {
    if (measured / (2 * dcqcn_timers_per_interval) < net_.roce.dcqcn->increase_interval.picoseconds) return 0;
    ratio = longest_skip_ratio_with_marks;
  }
  if (net_.output_queues && counted.ecn_marks > before.ecn_marks) ratio = longest_skip_ratio_with_marks;
  Picoseconds next = net_.timeline.next_change(now);
  for (Partition& partition : partitions_)
    next = std::min(next, partition.calendar().earliest([unit](const Event& event) { return is_timer(event, unit); }));
  const auto trusted = static_cast<Picoseconds>(std::min(ratio * static_cast<double>(measured), 1e17));
  return std::clamp<Picoseconds>(next - now - shortest_interval_, 0, trusted);
}

/// Brings timers and faults forward by the length of a skip, and counts what the links did in it.
void FastForward::pass_time(Picoseconds now, Picoseconds length, const History& history, Unit unit) {
  // A retransmission timer may be waiting for a fault. One that is checked too early only sets itself again.
  const auto moves = [&](const Event& event) {
    return is_timer(event, unit) || (event.is(LocalEventKind::retransmit_timeout) && event.time > now + length);
  };
  for (Partition& partition : partitions_) partition.calendar().bring_forward(moves, length);
  net_.timeline.skip(now, length);
  net_.nics.skip_time(now, length);

  const NetworkTotals more = extrapolate(history[0].totals, history[2].totals, length);
  (unit == Unit::packets ? in_messages_ : in_rounds_).add(more);
  skipped_.time += length;
  skipped_.packet_hops += more.packet_hops;
  skipped_.retransmits += more.retransmits;
  skipped_.congestion.add(more.congestion());
}

void FastForward::add_to_links() {
  const std::optional<double> scale = net_.endpoints.round_scale();
  in_messages_.links.resize(net_.ports.size());
  in_rounds_.links.resize(net_.ports.size());
  for (LinkId link = 0; link < net_.ports.size(); ++link) {
    EgressPort& port = net_.ports[link];
    LinkTotals total{port.busy, port.bytes, net_.congestion[link]};
    total.add(in_messages_.links[link]);
    LinkTotals in_rounds = in_rounds_.links[link];
    if (scale) {
      in_rounds.busy = std::llround(static_cast<double>(total.busy) * (*scale - 1));
      in_rounds.bytes = std::llround(static_cast<double>(total.bytes) * (*scale - 1));
    }
    total.add(in_rounds);
    port.busy = total.busy;
    port.bytes = total.bytes;
    net_.congestion[link] = total.congestion;
  }
}

}  // namespace podsim
