#include "engine/packet/partition.h"

#include <algorithm>

namespace podsim {

Partition::Partition(NetworkState& net, std::uint16_t id, std::size_t partitions)
    : net_(net),
      fabric_(net.fabric),
      scale_out_(net.fabric.networks()[index_of(Tier::scale_out)].get()),
      ports_(net.ports),
      links_(net.links),
      id_(id),
      calendar_(net.window_length, net.fabric.nodes()),
      router_(net.timeline, net.links, net.ports, net.output_queues ? net.output_queues->queue_time() : 0),
      outboxes_{std::vector<Outbox>(partitions), std::vector<Outbox>(partitions)} {}

void Partition::post_starts(const LocalEvents& starts) {
  for (const LocalEvent& start : starts) {
    const Node node = net_.endpoints.tasks().node_of(start.id);
    if (net_.partition_of[node] == id_)
      post(start.time, node, Event::key_of(EventType::local, start.subject()), no_packet);
  }
}

void Partition::collect(Partition& other, std::uint64_t epoch) {
  EventList& events = other.outboxes_[(epoch + 1) % 2][id_].events;
  for (const Event& event : events.events())
    calendar_.events_at(event.time).append(event.time, event.node, event.key, event.packet);
  if (!events.events().empty()) events.clear();
}

Window Partition::run(Window window, std::uint64_t epoch) {
  parity_ = epoch % 2;
  window_start_ = window * net_.window_length;
  earliest_posted_ = never;
  calendar_.drain(window, [this](Node node, std::span<const DueEvent> events) { run_node(node, events); });
  return std::min(next_window(), earliest_posted_ == never ? no_window : calendar_.window_of(earliest_posted_));
}

/// Handles one node's events of this window.
void Partition::run_node(Node node, std::span<const DueEvent> events) {
  node_ = node;
  // At a busy node the queues are deep, so their first packets have long left the cache.
  if (events.size() > 2 * fabric_.ports(node)) {
    for (const LinkId link : fabric_.links_from(node)) pool_.prefetch(ports_[link].first_vc.straight);
  }
  net_.is_plain_switch[node] ? run_plain_switch(events) : run_any_node(events);
  agenda_.clear();
}

/// Handles a node's events in order, merged with those that the node schedules for itself meanwhile.
inline void Partition::run_any_node(std::span<const DueEvent> events) {
  if (net_.output_queues) {
    for (const DueEvent& due : events) {
      if (due.packet->kind == PacketKind::ack && due.packet->route == 0) net_.nics.prefetch(*due.packet);
    }
  }
  const DueEvent* due = events.data();
  const DueEvent* end = due + events.size();
  while (due != end || agenda_.first() != Agenda::none) {
    __builtin_prefetch(due[Calendar::lookahead - 1].packet);
    const bool is_local = due == end || agenda_.first() <= due->order;
    const Packet& packet = is_local ? no_packet : *due->packet;
    handle(is_local ? agenda_.pop() : due++->order, packet);
  }
}

/// A call to `handle` that keeps its code out of the loops of plain switches.
[[gnu::noinline]] void Partition::handle_rare(std::uint64_t order, const Packet& packet) { handle(order, packet); }

[[gnu::always_inline]] inline void Partition::handle(std::uint64_t order, const Packet& packet) {
  begin_event(order);
  const auto key = static_cast<std::uint32_t>(order);
  const std::uint32_t subject = Event::subject_of(key);
  switch (Event::type_of(key)) {
    case EventType::credit:
      take_credit(subject, packet.kind);
      break;
    case EventType::arrival:
      arrive(subject, packet);
      break;
    case EventType::local:
      dispatch(subject);
      break;
    case EventType::wake:
      ports_[subject].wake_pending = false;
      serve(subject);
      break;
  }
  if (!ready_senders_.empty() || !scheduled_.empty() || !pfc_pending_.empty()) process_pending();
}

/// Handles a LocalEvent, given as its subject.
void Partition::dispatch(std::uint32_t subject) {
  const std::uint32_t id = subject % (1U << local_id_bits);
  switch (static_cast<LocalEventKind>(subject >> local_id_bits)) {
    case LocalEventKind::task_start:
      net_.endpoints.start(id, now_, scheduled_);
      return;
    case LocalEventKind::retransmit_timeout:
      serve(net_.nics.check_timer(id, now_, scheduled_));
      return;
    case LocalEventKind::nic_ready:
      serve(id);
      return;
    case LocalEventKind::task_end:
      ends_.push_back({now_, LocalEventKind::task_end, id});
      return;
    case LocalEventKind::round_ready:
      net_.endpoints.release_round(id, now_, scheduled_);
      break;
    case LocalEventKind::chunk_credit:
      net_.endpoints.add_chunk_credit(id);
      break;
    case LocalEventKind::send_slot:
      break;
  }
  ready_senders_.push_back(id);
}

/// Handles a returned credit, whose `kind` is data, or a PFC frame.
void Partition::take_credit(VcId id, PacketKind kind) {
  const LinkId link = id >> net_.vc_bits;
  if (kind != PacketKind::data) {
    ports_[link].xoff_received = kind == PacketKind::xoff;
  } else if (++net_.vc(link, id - net_.vc_id(link, 0)).credits > 2) {
    return;  // with credits to spare, the link was not waiting for this one
  }
  serve(link);
}

/// Handles a packet's arrival: forwards it, or hands it to its endpoint if its route has ended.
inline void Partition::arrive(LinkId ingress, const Packet& packet) {
  if (net_.has_transport && packet.scale_out) {
    arrive_by_transport(ingress, packet);
  } else if (packet.route != 0) {
    pass_through(ingress, packet);
  } else {
    return_credit(net_.vc_id(ingress, packet.vc), now_);
    net_.endpoints.receive(packet.receiver, packet.psn, packet.bytes, now_, scheduled_);
  }
}

void Partition::pass_through(LinkId ingress, Packet packet) {
  const Route route = packet.route;
  const LinkId link = forward(ingress, packet);
  forward_by_credits(ingress, link, route, packet);
}

/// Sends a data packet that arrived with `route` on a link with credits: at once if the link is free, and otherwise
/// through the queue.
void Partition::forward_by_credits(LinkId ingress, LinkId link, Route route, Packet& packet) {
  const VcId origin = net_.vc_id(ingress, packet.vc);
  const std::uint16_t kind = fabric_.link(ingress).kind;
  const std::uint16_t next_kind = fabric_.link(link).kind;
  if (packet.vc + 1 < 1 << net_.vc_bits &&
      net_.timeline.network_of(packet).takes_next_virtual_channel(route, kind, next_kind)) {
    ++packet.vc;
  }

  EgressPort& port = ports_[link];
  VirtualChannel& vc = net_.vc(link, packet.vc);
  if (port.free_at <= now_ && vc.credits > 1 && port.idle()) {
    transmit(link, packet);
    leave_buffer(origin, packet, port.free_at);
    return;
  }

  // Each axis of a torus is a kind of link, so a packet that changes kind there is turning.
  const bool turns = next_kind != kind && net_.kinds[next_kind].credits_to_enter > 1;
  pool_.push(turns ? vc.turning : vc.straight, packet, origin);
  port.queued_bytes += packet.bytes;
  serve(link);
  note_queue(link, port.queued_bytes);
}

/// Sends one queued packet of through traffic, from the highest virtual channel that has the credits for one. Returns
/// whether it sent a packet.
bool Partition::forward_waiting(LinkId link, std::uint32_t credits_to_enter) {
  EgressPort& port = ports_[link];
  for (std::uint32_t number = 1U << net_.vc_bits; port.queued_bytes > 0 && number-- > 0;) {
    VirtualChannel& vc = net_.vc(link, number);
    const bool straight = vc.credits > 0 && !vc.straight.empty();
    if (!straight && (vc.credits < credits_to_enter || vc.turning.empty())) continue;
    QueuedPacket& next = pool_.pop(straight ? vc.straight : vc.turning);
    port.queued_bytes -= next.packet.bytes;
    if (net_.roce.dcqcn && links_[link].uses_transport) mark_ecn(link, next.packet);
    transmit(link, next.packet);
    leave_buffer(next.origin, next.packet, port.free_at);
    return true;
  }
  return false;
}

/// Sends one of the node's own packets. A NIC's goes first, on a scale-up link that leads to the chip that relays it.
inline bool Partition::send_own_packet(LinkId link) {
  if (net_.has_transport && node_ < fabric_.chips() && net_.nics.has_work(link) && send_from_nic(link)) return true;
  EgressPort& port = ports_[link];
  if (port.injection.empty()) return false;
  const QueuedPacket& next = pool_.pop(port.injection);
  transmit(link, next.packet);
  net_.endpoints.sent(next.origin, now_, scheduled_);
  ready_senders_.push_back(next.origin);
  return true;
}

void Partition::serve_by_credits(LinkId link) {
  EgressPort& port = ports_[link];
  const KindParameters& parameters = net_.kind_of(link);
  if (port.free_at <= now_ && !forward_waiting(link, parameters.credits_to_enter) &&
      (port.first_vc.credits < parameters.credits_to_enter || !send_own_packet(link))) {
    counters_.waited_for_credit |= !port.idle();
    return;
  }
  if (!port.idle() || (net_.has_transport && node_ < fabric_.chips() && net_.nics.has_work(link))) wake_when_free(link);
}

/// Sends a train as `transmit` does a packet. The reply to a train stands for a reply to each of its packets.
///
/// A node that forwards a train gets it before its last packet is in. The lead is what the later packets take on the
/// fastest link that may follow, so that none of them leaves before it has come.
void Partition::transmit_train(LinkId link, const Packet& train) {
  const LinkParameters& parameters = links_[link];
  const KindParameters& kind = net_.kind_of(link);
  const std::uint32_t packets = std::max(1U, ceil_div(train.bytes, kind.payload));
  std::uint32_t wire_bytes = packets * parameters.header;
  if (train.kind == PacketKind::data) {
    wire_bytes += train.bytes;
    ports_[link].bytes += train.bytes;
    if (parameters.credited) --net_.vc(link, train.vc).credits;
    ++counters_.packet_hops;
  }
  const std::uint32_t later_bytes = train.route == 0 ? 0 : wire_bytes / packets * (packets - 1);
  const Picoseconds arrival =
      serialize(link, wire_bytes) - static_cast<Picoseconds>(later_bytes * kind.least_picoseconds_per_byte);
  events_for(parameters.partition, arrival).append(arrival, parameters.target, parameters.arrival_key, train);
}

/// The share of its rate that faults leave a link. A dead link that still has packets to send does so at full rate.
double Partition::share_under_faults(LinkId link) const {
  const double capacity = net_.timeline.at(now_).capacity(link);
  return capacity > 0 ? capacity : 1;
}

/// Returns a credit to the upstream sender for the buffer that a packet leaves at `when`.
void Partition::return_credit(VcId ingress, Picoseconds when) {
  const LinkId link = ingress >> net_.vc_bits;
  const Link& back = fabric_.link(link);
  const VcId owner = net_.vc_id(back.reverse, ingress - net_.vc_id(link, 0));
  // Even with no latency a credit must land in a later window.
  const Picoseconds delay = std::max<Picoseconds>(1, links_[link].latency);
  post(when + delay, back.target, Event::key_of(EventType::credit, owner), no_packet);
}

/// Does the work that the last event has left pending: PFC frames, new packets, local events and chunk credits.
void Partition::process_pending() {
  while (!pfc_pending_.empty()) {
    const LinkId link = pfc_pending_.back();
    pfc_pending_.pop_back();
    serve(link);
  }
  while (!ready_senders_.empty()) {
    const EndpointId endpoint = ready_senders_.back();
    ready_senders_.pop_back();
    for (;;) {
      const SendRequest request = net_.endpoints.next_packet(endpoint, now_, scheduled_, credited_edges_);
      if (request.kind == SendRequest::Kind::nothing) break;
      if (request.kind == SendRequest::Kind::packet)
        pool_.push(ports_[request.link].injection, request.packet, endpoint);
      serve(request.link);
    }
  }
  for (const LocalEvent& event : scheduled_) schedule(event.time, EventType::local, event.subject());
  scheduled_.clear();
  // A chunk credit, a receiver's notice of free buffer space, takes one minimum link latency and no bandwidth.
  for (const EndpointId endpoint : credited_edges_) {
    const LocalEvent credit{now_ + net_.window_length, LocalEventKind::chunk_credit, endpoint};
    post(credit.time, net_.endpoints.node_of(endpoint), Event::key_of(EventType::local, credit.subject()), no_packet);
  }
  credited_edges_.clear();
}

}  // namespace podsim
