// The part of Partition for a transport's packets: switch buffers, PFC, ECN marking, trimming, loss and the NICs'
// ports.
#include <utility>

#include "core/hash.h"
#include "engine/packet/partition.h"

namespace podsim {

/// A hashed random number in [0, 1). A link handles one packet at a time, so its id, the time and the `purpose` tell
/// all draws apart.
double Partition::random_draw(LinkId link, Draw purpose) const {
  return static_cast<double>(hash(hash(net_.seed, static_cast<std::uint64_t>(purpose) << 32 | link),
                                  static_cast<std::uint64_t>(now_)) >>
                             11) *
         0x1p-53;
}

/// Whether the arriving packet is lost, to a dead link or to the loss rate. Under credits a dead link still delivers
/// what was already routed over it.
bool Partition::is_lost(LinkId ingress) const {
  if (net_.has_faults && !links_[ingress].credited && net_.timeline.at(now_).capacity(ingress) == 0) return true;
  return net_.roce.loss_rate > 0 && random_draw(ingress, Draw::loss) < net_.roce.loss_rate;
}

void Partition::arrive_by_transport(LinkId ingress, const Packet& packet) {
  const LinkParameters& parameters = links_[ingress];
  const bool is_data = packet.kind == PacketKind::data;
  const bool lost = parameters.can_lose && is_lost(ingress);
  if (parameters.credited && is_data && (lost || packet.route == 0))
    return_credit(net_.vc_id(ingress, packet.vc), now_);
  if (lost) {
    count(fabric_.link(ingress).reverse, &Congestion::drops);
  } else if (packet.route == 0) {
    deliver(ingress, packet);
  } else {
    switch_packet(ingress, packet);
  }
}

/// Forwards a packet through a switch, or through a chip that relays it.
[[gnu::always_inline]] inline void Partition::switch_packet(LinkId ingress, const Packet& arrived) {
  Packet packet = arrived;
  const LinkId link = forward(ingress, packet);
  if (packet.kind != PacketKind::data) {
    queue_control(link, packet);
    if (ports_[link].free_at <= now_ || !ports_[link].wake_pending) serve(link);
    return;
  }
  if (links_[link].credited) {
    if (enter_buffer(ingress, link, packet)) forward_by_credits(ingress, link, arrived.route, packet);
    return;
  }
  EgressPort& port = ports_[link];
  const VcId origin = net_.vc_id(ingress, packet.vc);
  if (port.free_at <= now_ && port.idle() && !port.xoff_received) {
    transmit(link, packet);
    if (links_[ingress].credited) return_credit(origin, port.free_at);
    return;
  }
  // A chip that relays from its domain holds the packet's credit instead of overflowing.
  if (net_.output_queues && !links_[ingress].credited &&
      !net_.output_queues->holds(link, share_of_rate(link), port.queued_bytes + packet.bytes)) {
    overflow(ingress, link, packet);
    return;
  }
  if (!enter_buffer(ingress, link, packet)) return;
  pool_.push(port.first_vc.straight, packet, origin);
  port.queued_bytes += packet.bytes;
  if (port.free_at <= now_ || !port.wake_pending) serve_by_transport(link);
  note_queue(link, port.queued_bytes);
}

/// Takes buffer space for a packet that is bound for `link`. Returns false if the packet is dropped. Credits and Ultra
/// Ethernet's queues need no such space.
[[gnu::always_inline]] inline bool Partition::enter_buffer(LinkId ingress, LinkId link, const Packet& packet) {
  return links_[ingress].credited || net_.output_queues || enter_shared_buffer(ingress, link, packet);
}

/// Drops or trims a packet that finds an Ultra Ethernet queue full. Half the time the last one in the queue is trimmed
/// in its place, or senders in step would always lose to the same one.
void Partition::overflow(LinkId ingress, LinkId link, const Packet& packet) {
  EgressPort& port = ports_[link];
  const bool trims = net_.output_queues.value().trims();
  QueuedPacket victim{packet, net_.vc_id(ingress, packet.vc)};
  if (trims && random_draw(ingress, Draw::trim) < 0.5) {
    QueuedPacket& last = pool_.back(port.first_vc.straight);
    port.queued_bytes = port.queued_bytes + packet.bytes - last.packet.bytes;
    std::swap(last.packet, victim.packet);
    std::swap(last.origin, victim.origin);
  }
  leave_buffer(victim.origin, victim.packet, now_);
  count(link, trims ? &Congestion::trims : &Congestion::drops);
  if (!trims) return;
  victim.packet.kind = PacketKind::trimmed;
  victim.packet.trimmed_at_last_hop = victim.packet.route == 0;
  queue_control(link, victim.packet);
  serve_by_transport(link);
}

/// Queues a reply or a trimmed header ahead of data. A scale-up link has no queue for them, and sends them next.
[[gnu::always_inline]] inline void Partition::queue_control(LinkId link, const Packet& packet) {
  if (!links_[link].uses_transport) {
    transmit(link, packet);
  } else if (net_.output_queues && !net_.output_queues->admit_control(link, share_of_rate(link))) {
    count(link, &Congestion::drops);
  } else {
    pool_.push(ports_[link].injection, packet, 0);
  }
}

/// Hands a packet to the NIC that it has reached, passes its data on to the endpoint, and sends the NIC's replies.
[[gnu::noinline]] void Partition::deliver(LinkId ingress, const Packet& packet) {
  Received received = net_.nics.receive(packet, ingress, now_, scheduled_);
  if (received.bytes > 0)
    net_.endpoints.receive(received.connection->receiver, received.round, received.bytes, now_, scheduled_);
  if (received.acknowledged) net_.endpoints.acknowledge(received.connection->sender, now_);
  for (Reply& reply : received.replies) {
    if (net_.train > 1) reply.packet.bytes = packet.bytes;
    const LinkId link = net_.timeline.forward(node_, reply.packet);
    queue_control(link, reply.packet);
    if (link != ingress) serve(link);
  }
  if (!received.replies.empty() || received.may_send) serve(ingress);
}

void Partition::serve_by_transport(LinkId link) {
  const EgressPort& port = ports_[link];
  if (port.free_at <= now_ && !send_next(link)) {
    counters_.waited_for_credit |= port.first_vc.credits == 0;
    return;
  }
  if (!port.idle() || (node_ < fabric_.chips() && net_.nics.has_work(link))) wake_when_free(link);
}

/// Sends a PFC frame, or else a reply or a trimmed header, or else data. Returns whether it sent anything.
[[gnu::always_inline]] inline bool Partition::send_next(LinkId link) {
  EgressPort& port = ports_[link];
  if (port.pfc_frame_due) {
    send_pfc_frame(link);
    return true;
  }
  if (port.injection.empty()) return !port.xoff_received && send_data(link);
  if (auto& queues = net_.output_queues) {
    if (queues->take_turn_for_data(link, node_ < fabric_.chips()) && send_data(link)) return true;
    queues->note_control_sent(link);
  }
  transmit(link, pool_.pop(port.injection).packet);
  return true;
}

/// Sends a packet of through traffic, or else one of the chip's own. Returns whether it sent one.
[[gnu::always_inline]] inline bool Partition::send_data(LinkId link) {
  if (node_ >= fabric_.chips()) return send_from_switch(link);
  if (net_.output_queues) net_.output_queues->note_data_sent(link);
  return send_from_switch(link) || send_from_nic(link);
}

/// Sends the next queued data packet of through traffic. Returns whether it sent one.
[[gnu::always_inline]] inline bool Partition::send_from_switch(LinkId link) {
  EgressPort& port = ports_[link];
  if (port.queued_bytes == 0) return false;
  if (links_[link].credited) return forward_waiting(link, 1);
  QueuedPacket& next = pool_.pop(port.first_vc.straight);
  port.queued_bytes -= next.packet.bytes;
  if (net_.roce.dcqcn || net_.output_queues) mark_ecn(link, next.packet);
  transmit(link, next.packet);
  leave_buffer(next.origin, next.packet, port.free_at);
  return true;
}

/// Sends a NIC's next data packet. Returns whether it sent one.
[[gnu::noinline]] bool Partition::send_from_nic(LinkId link) {
  if (ports_[link].first_vc.credits == 0) return false;
  Nics::Sent sent;
  if (!net_.nics.send(node_, link, now_, scheduled_, sent)) return false;
  if (sent.last || sent.rate_limited) net_.endpoints.sent_by_nic(sent, now_, scheduled_);
  if (sent.retransmission) {
    ++counters_.retransmits;
    net_.endpoints.note_retransmission(sent.endpoint);
  }
  if (sent.last) ready_senders_.push_back(sent.endpoint);
  transmit(link, sent.packet);
  return true;
}

/// Sends XOFF or XON, whichever reverses the last frame. The frame is never lost, because a real switch repeats a pause
/// for as long as it is needed.
void Partition::send_pfc_frame(LinkId link) {
  EgressPort& port = ports_[link];
  port.pfc_frame_due = false;
  port.xoff_sent = !port.xoff_sent;
  const Link& ends = fabric_.link(link);
  if (port.xoff_sent) count(ends.reverse, &Congestion::pauses);
  Packet frame{};
  frame.kind = port.xoff_sent ? PacketKind::xoff : PacketKind::xon;
  post(serialize(link, pause_frame_bytes) + net_.roce.pause_response.picoseconds, ends.target,
       Event::key_of(EventType::credit, net_.vc_id(ends.reverse, 0)), frame);
}

/// Queues a PFC frame, or cancels one, so that the upstream sender learns the buffer's current state.
void Partition::update_pfc(LinkId ingress) {
  EgressPort& port = ports_[ingress];
  port.pfc_frame_due = net_.buffers.is_pausing(ingress) != port.xoff_sent;
  if (port.pfc_frame_due) pfc_pending_.push_back(ingress);
}

/// Marks a packet with ECN as it leaves, by the depth of the queue behind it, so that the queue does not delay the
/// signal.
void Partition::mark_ecn(LinkId link, Packet& packet) {
  if (packet.ecn_ce) return;
  const std::uint64_t queued = ports_[link].queued_bytes;
  const double chance = net_.output_queues ? net_.output_queues->mark_probability(link, share_of_rate(link), queued)
                                           : mark_probability(*net_.roce.dcqcn, queued);
  if (chance == 0 || random_draw(link, Draw::mark) >= chance) return;
  packet.ecn_ce = true;
  count(link, &Congestion::ecn_marks);
}

}  // namespace podsim
