#include "engine/packet/partition.h"

#include <algorithm>

namespace podsim {

Partition::Partition(World& world, std::uint16_t id, std::size_t partitions)
    : world_(world),
      fabric_(world.fabric),
      id_(id),
      calendar_(world.window_length, world.fabric.nodes()),
      outboxes_{std::vector<Outbox>(partitions), std::vector<Outbox>(partitions)} {}

void Partition::launch(const Reminders& starts) {
  for (const Reminder& start : starts) {
    const Node node = world_.endpoints.duties().node_of(start.id);
    if (world_.homes[node] == id_) post(start.time, node, Event::key_of(EventType::news, start.subject()), no_packet);
  }
}

void Partition::collect(Partition& other, std::uint64_t turn) {
  EventList& events = other.outboxes_[(turn + 1) % 2][id_].events;
  for (const Event& event : events.events())
    calendar_.events_at(event.time).append(event.time, event.node, event.key, event.packet);
  if (!events.events().empty()) events.clear();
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
  // A deep queue's first packet has long left the cache.
  if (events.size() > 2 * fabric_.ports(node)) {
    for (const LinkId link : fabric_.links_from(node)) pool_.prefetch(world_.outputs[link].first_lane.straight);
  }
  const Due* due = events.data();
  const Due* end = due + events.size();
  while (due != end || reminders_done_ < reminders_.size()) {
    const bool reminded =
        reminders_done_ < reminders_.size() && (due == end || reminders_[reminders_done_] <= due->order);
    __builtin_prefetch(due[Calendar::lookahead - 1].packet);
    const Due next = reminded ? Due{reminders_[reminders_done_++], &no_packet} : *due++;
    handle(next.order, *next.packet);
  }
  reminders_.clear();
  reminders_done_ = 0;
}

inline void Partition::handle(std::uint64_t order, const Packet& packet) {
  ++counters_.events;
  now_ = window_start_ + static_cast<Picoseconds>(order >> 32);
  const auto key = static_cast<std::uint32_t>(order);
  const std::uint32_t subject = Event::subject_of(key);
  switch (Event::type_of(key)) {
    case EventType::credit:
      take_credit(subject, packet.kind);
      break;
    case EventType::arrival:
      arrive(subject, packet);
      break;
    case EventType::news:
      hear(subject);
      break;
    case EventType::wake:
      world_.outputs[subject].wake_pending = false;
      serve(subject);
      break;
  }
  if (!hungry_.empty() || !news_.empty() || !with_frames_.empty()) settle();
}

void Partition::hear(std::uint32_t subject) {
  const std::uint32_t id = subject % (1U << news_id_bits);
  switch (static_cast<News>(subject >> news_id_bits)) {
    case News::start:
      world_.endpoints.start(id, now_, news_);
      return;
    case News::timeout:
      world_.nics.check_timer(id, now_, news_);
      serve(fabric_.links_from(node_).back());
      return;
    case News::pace:
      serve(id);
      return;
    case News::end:
      ends_.push_back({now_, News::end, id});
      return;
    case News::round:
      world_.endpoints.release(id);
      break;
    case News::room:
      world_.endpoints.make_room(id);
      break;
    case News::turn:
      break;
  }
  hungry_.push_back(id);
}

void Partition::take_credit(LaneId id, PacketKind kind) {
  const LinkId link = id >> world_.lane_bits;
  if (kind != PacketKind::data) {
    world_.outputs[link].paused = kind == PacketKind::pause;
  } else if (++world_.lane(link, id - world_.lane_id(link, 0)).credits > 2) {
    return;  // with credits to spare, the link was not waiting for this one
  }
  serve(link);
}

inline void Partition::arrive(LinkId against, const Packet& packet) {
  if (world_.hops[against].by_nic) {
    arrive_by_roce(against, packet);
  } else if (packet.route != 0) {
    pass_through(against, packet);
  } else {
    return_credit(world_.lane_id(against, packet.lane), now_);
    world_.endpoints.receive(packet.receiver, packet.number, packet.bytes, now_, news_);
  }
}

void Partition::pass_through(LinkId against, Packet packet) {
  const LaneId origin = world_.lane_id(against, packet.lane);
  const std::uint16_t kind = fabric_.link(against).kind;
  const Wire& wire = world_.wires[kind];
  const Route route = packet.route;
  const LinkId link =
      world_.timeline.forward(wire.tier, world_.hosts.empty() ? node_ : fabric_.source(against), packet);
  const std::uint16_t next_kind = fabric_.link(link).kind;
  if (packet.lane + 1 < 1 << world_.lane_bits &&
      world_.timeline.network_of(packet, wire.tier).takes_next_lane(route, kind, next_kind)) {
    ++packet.lane;
  }

  Output& output = world_.outputs[link];
  Lane& lane = world_.lane(link, packet.lane);
  if (output.free_at <= now_ && lane.credits > 1 && output.idle()) {
    transmit(link, packet);
    return_credit(origin, output.free_at);
    return;
  }

  // Each axis of a torus is a kind of link, so a packet that changes kind there is turning.
  const bool turns = next_kind != kind && world_.wires[next_kind].credits_to_enter > 1;
  pool_.push(turns ? lane.turning : lane.straight, packet, origin);
  output.queued_bytes += packet.bytes;
  serve(link);
  note_queue(link, output.queued_bytes);
}

/// Sends one packet of through traffic, if any has its credits. Later lanes go first.
bool Partition::forward_waiting(LinkId link, std::uint32_t credits_to_enter) {
  Output& output = world_.outputs[link];
  for (std::uint32_t number = 1U << world_.lane_bits; output.queued_bytes > 0 && number-- > 0;) {
    Lane& lane = world_.lane(link, number);
    const bool straight = lane.credits > 0 && !lane.straight.empty();
    if (!straight && (lane.credits < credits_to_enter || lane.turning.empty())) continue;
    Waiting& next = pool_.pop(straight ? lane.straight : lane.turning);
    output.queued_bytes -= next.packet.bytes;
    if (world_.roce.dcqcn && world_.hops[link].by_nic) mark(link, next.packet);
    transmit(link, next.packet);
    return_credit(next.origin, output.free_at);
    return true;
  }
  return false;
}

void Partition::serve_by_credits(LinkId link) {
  Output& output = world_.outputs[link];
  const Wire& wire = world_.wire_of(link);
  if (output.free_at <= now_ && !forward_waiting(link, wire.credits_to_enter)) {
    if (output.first_lane.credits < wire.credits_to_enter || output.own.empty()) {
      counters_.waited_for_credit |= !output.idle();
      return;
    }
    const Waiting& next = pool_.pop(output.own);
    transmit(link, next.packet);
    world_.endpoints.sent(next.origin, now_, news_);
    hungry_.push_back(next.origin);
  }
  if (!output.idle()) wake_when_free(link);
}

/// A dead link that still has packets to send does so at full rate.
double Partition::share_of_rate(LinkId link) const {
  const double capacity = world_.timeline.at(now_).capacity(link);
  return capacity > 0 ? capacity : 1;
}

void Partition::return_credit(LaneId against, Picoseconds when) {
  const LinkId link = against >> world_.lane_bits;
  const Link& back = fabric_.link(link);
  const LaneId owner = world_.lane_id(back.reverse, against - world_.lane_id(link, 0));
  // Even with no latency a credit must land in a later window.
  const Picoseconds delay = std::max<Picoseconds>(1, world_.hops[link].latency);
  post(when + delay, back.target, Event::key_of(EventType::credit, owner), no_packet);
}

/// Lets seats make the packets and start the rounds that the last event allows.
void Partition::settle() {
  while (!with_frames_.empty()) {
    const LinkId link = with_frames_.back();
    with_frames_.pop_back();
    serve(link);
  }
  while (!hungry_.empty()) {
    const SeatId seat = hungry_.back();
    hungry_.pop_back();
    for (;;) {
      const Offer offer = world_.endpoints.next_packet(seat, now_, news_, given_room_);
      if (offer.kind == Offer::Kind::nothing) break;
      if (offer.kind == Offer::Kind::packet) pool_.push(world_.outputs[offer.link].own, offer.packet, seat);
      serve(offer.link);
    }
  }
  for (const Reminder& reminder : news_) remind(reminder.time, EventType::news, reminder.subject());
  news_.clear();
  // Word of room takes the least latency, and no bandwidth.
  for (const SeatId seat : given_room_) {
    const Reminder room{now_ + world_.window_length, News::room, seat};
    post(room.time, world_.endpoints.host_of(seat), Event::key_of(EventType::news, room.subject()), no_packet);
  }
  given_room_.clear();
}

}  // namespace podsim
