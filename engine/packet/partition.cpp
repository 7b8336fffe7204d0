#include "engine/packet/partition.h"

#include <algorithm>
#include <functional>

namespace podsim {
namespace {

constexpr Picoseconds never = std::numeric_limits<Picoseconds>::max();

/// Rounded up, so that no link is faster than its rate. The margin keeps an exact quotient from gaining a picosecond.
Picoseconds time_to_send(const Wire& wire, std::uint32_t bytes) {
  return std::max<Picoseconds>(1,
                               static_cast<Picoseconds>((bytes + wire.header) * wire.picoseconds_per_byte + 0.999999));
}

}  // namespace

Partition::Partition(World& world, std::uint16_t id, std::size_t partitions)
    : world_(world),
      fabric_(world.fabric),
      id_(id),
      calendar_(world.window_length, world.fabric.nodes()),
      outboxes_{std::vector<Outbox>(partitions), std::vector<Outbox>(partitions)} {}

void Partition::launch(Picoseconds now) {
  for (Chip chip = 0; chip < world_.endpoints.hosts(); ++chip) {
    if (world_.homes[chip] != id_) continue;
    world_.endpoints.launch(chip, now, ready_);
    for (const SeatId seat : ready_) {
      calendar_.add({now + world_.endpoints.step_latency(seat),
                     chip,
                     Event::key_of(EventType::release, news_for(seat, News::round)),
                     {}});
    }
    ready_.clear();
  }
}

void Partition::collect(Partition& other, std::uint64_t turn) {
  std::vector<Event>& events = other.outboxes_[(turn + 1) % 2][id_].events;
  for (const Event& event : events) calendar_.add(event);
  if (!events.empty()) events.clear();
}

Window Partition::run(Window window, std::uint64_t turn) {
  parity_ = turn % 2;
  window_start_ = window * world_.window_length;
  earliest_posted_ = never;
  calendar_.drain(window, [this](Node node, std::span<const Due> events) { run_node(node, events); });
  return std::min(next_window(), earliest_posted_ == never ? no_window : calendar_.window_of(earliest_posted_));
}

void Partition::run_node(Node node, std::span<const Due> events) {
  node_ = node;
  auto due = events.begin();
  while (due != events.end() || !reminders_.empty()) {
    if (reminders_.empty() || (due != events.end() && due->order < reminders_.front())) {
      handle(due->order, due->packet);
      ++due;
    } else {
      std::pop_heap(reminders_.begin(), reminders_.end(), std::greater());
      const std::uint64_t order = reminders_.back();
      reminders_.pop_back();
      static constexpr Packet no_packet;
      handle(order, &no_packet);
    }
  }
}

void Partition::handle(std::uint64_t order, const Packet* packet) {
  ++counters_.events;
  now_ = window_start_ + static_cast<Picoseconds>(order >> 32);
  const auto key = static_cast<std::uint32_t>(order);
  const std::uint32_t subject = Event::subject_of(key);
  switch (Event::type_of(key)) {
    case EventType::credit:
      take_credit(subject);
      break;
    case EventType::arrival:
      arrive(subject, *packet);
      break;
    case EventType::release:
      hear(subject >> news_bits, static_cast<News>(subject % (1U << news_bits)));
      break;
    case EventType::wake:
      world_.outputs[subject].wake_pending = false;
      serve(subject);
      break;
  }
  settle();
}

void Partition::hear(SeatId seat, News news) {
  if (news == News::round) world_.endpoints.release(seat);
  if (news == News::room) world_.endpoints.make_room(seat);
  hungry_.push_back(seat);
}

void Partition::take_credit(LaneId id) {
  const LinkId link = id >> world_.lane_bits;
  // With credits to spare, the link was not waiting for this one.
  if (++world_.lane(link, id - world_.lane_id(link, 0)).credits <= 2) serve(link);
}

void Partition::arrive(LinkId against, Packet packet) {
  const LaneId origin = world_.lane_id(against, packet.lane);
  if (packet.route == 0) {
    return_credit(origin, now_);
    world_.endpoints.receive(packet, now_, ready_);
    return;
  }
  // Each axis of a torus is a kind of link, in order, so a packet that changes kind there is turning.
  const std::uint16_t kind = fabric_.link(against).kind;
  const LinkId link = world_.wires[kind].network->forward(
      fabric_, world_.hosts.empty() ? node_ : fabric_.source(against), packet.route);
  const std::uint16_t next_kind = fabric_.link(link).kind;
  if (world_.lane_bits > 0 && next_kind < kind) ++packet.lane;

  Output& output = world_.outputs[link];
  Lane& lane = world_.lane(link, packet.lane);
  if (output.free_at <= now_ && lane.credits > 1 && output.idle()) {
    transmit(link, packet);
    return_credit(origin, output.free_at);
    return;
  }
  const bool turns = next_kind != kind && world_.wires[next_kind].credits_to_enter > 1;
  pool_.push(turns ? lane.turning : lane.straight, packet, origin);
  output.queued_bytes += packet.bytes;
  serve(link);
  counters_.max_queue_bytes = std::max(counters_.max_queue_bytes, output.queued_bytes);
}

/// Sends one packet of through traffic, if any has its credits. Later lanes go first.
bool Partition::forward_waiting(LinkId link, std::uint32_t credits_to_enter) {
  Output& output = world_.outputs[link];
  for (std::uint32_t number = 1U << world_.lane_bits; output.queued_bytes > 0 && number-- > 0;) {
    Lane& lane = world_.lane(link, number);
    const bool straight = lane.credits > 0 && !lane.straight.empty();
    if (!straight && (lane.credits < credits_to_enter || lane.turning.empty())) continue;
    const Waiting next = pool_.pop(straight ? lane.straight : lane.turning);
    output.queued_bytes -= next.packet.bytes;
    transmit(link, next.packet);
    return_credit(next.origin, output.free_at);
    return true;
  }
  return false;
}

void Partition::serve(LinkId link) {
  Output& output = world_.outputs[link];
  const std::uint32_t credits_to_enter = world_.wires[fabric_.link(link).kind].credits_to_enter;
  if (output.free_at <= now_ && !forward_waiting(link, credits_to_enter)) {
    if (output.first_lane.credits < credits_to_enter || output.own.empty()) {
      counters_.waited_for_credit |= !output.idle();
      return;
    }
    const Waiting next = pool_.pop(output.own);
    transmit(link, next.packet);
    world_.endpoints.sent(next.origin, now_, ready_);
    hungry_.push_back(next.origin);
  }
  if (output.idle() || output.wake_pending) return;
  output.wake_pending = true;
  remind(output.free_at, EventType::wake, link);
}

void Partition::transmit(LinkId link, const Packet& packet) {
  const Link& ends = fabric_.link(link);
  const Wire& wire = world_.wires[ends.kind];
  Output& output = world_.outputs[link];
  const Picoseconds duration = time_to_send(wire, packet.bytes);
  output.free_at = now_ + duration;
  output.busy += duration;
  output.bytes += packet.bytes;
  --world_.lane(link, packet.lane).credits;
  ++counters_.packet_hops;
  post({output.free_at + wire.latency, ends.target, Event::key_of(EventType::arrival, ends.reverse), packet});
}

void Partition::return_credit(LaneId against, Picoseconds when) {
  const LinkId link = against >> world_.lane_bits;
  const Link& back = fabric_.link(link);
  const LaneId owner = world_.lane_id(back.reverse, against - world_.lane_id(link, 0));
  // Even with no latency a credit must land in a later window.
  const Picoseconds delay = std::max<Picoseconds>(1, world_.wires[back.kind].latency);
  post({when + delay, back.target, Event::key_of(EventType::credit, owner), {}});
}

/// Lets seats make the packets and start the rounds that the last event allows.
void Partition::settle() {
  while (!hungry_.empty()) {
    const SeatId seat = hungry_.back();
    hungry_.pop_back();
    Offer offer = world_.endpoints.next_packet(seat, now_, given_room_);
    for (; offer.outgoing; offer = world_.endpoints.next_packet(seat, now_, given_room_)) {
      pool_.push(world_.outputs[offer.outgoing->link].own, offer.outgoing->packet, seat);
      serve(offer.outgoing->link);
    }
    if (offer.remind_at) remind(*offer.remind_at, EventType::release, news_for(seat, News::turn));
  }
  for (const SeatId seat : ready_) {
    remind(now_ + world_.endpoints.step_latency(seat), EventType::release, news_for(seat, News::round));
  }
  ready_.clear();
  // Word of room takes the least latency, and no bandwidth.
  for (const SeatId seat : given_room_) {
    post({now_ + world_.window_length,
          world_.endpoints.host_of(seat),
          Event::key_of(EventType::release, news_for(seat, News::room)),
          {}});
  }
  given_room_.clear();
}

void Partition::remind(Picoseconds time, EventType type, std::uint32_t subject) {
  const std::uint32_t key = Event::key_of(type, subject);
  if (time - window_start_ >= world_.window_length) {
    calendar_.add({time, node_, key, {}});
    return;
  }
  reminders_.push_back(static_cast<std::uint64_t>(time - window_start_) << 32 | key);
  std::push_heap(reminders_.begin(), reminders_.end(), std::greater());
}

void Partition::post(Event event) {
  if (!world_.hosts.empty()) event.node = world_.hosts[event.node];
  const std::uint16_t home = world_.homes[event.node];
  if (home == id_) {
    calendar_.add(event);
    return;
  }
  outboxes_[parity_][home].events.push_back(event);
  earliest_posted_ = std::min(earliest_posted_, event.time);
}

}  // namespace podsim
