// The part of Partition for links that carry RoCE: shared switch buffers, PFC, ECN marking, loss and the NICs' ports.
#include "core/hash.h"
#include "engine/packet/partition.h"

namespace podsim {

/// A hashed random number in [0, 1). A link handles one packet at a time, so its id, the time and the `purpose` tell
/// all draws apart.
double Partition::random_draw(LinkId link, std::uint64_t purpose) const {
  return static_cast<double>(hash(hash(net_.seed, purpose << 32 | link), static_cast<std::uint64_t>(now_)) >> 11) *
         0x1p-53;
}

/// Whether the arriving packet is lost, to a dead link or to the loss rate. Under credits a dead link still delivers
/// what was already routed over it.
bool Partition::is_lost(LinkId ingress) const {
  if (net_.has_faults && !net_.links[ingress].credited && net_.timeline.at(now_).capacity(ingress) == 0) return true;
  return net_.roce.loss_rate > 0 && random_draw(ingress, 0) < net_.roce.loss_rate;
}

void Partition::arrive_by_roce(LinkId ingress, const Packet& packet) {
  const LinkParameters& parameters = net_.links[ingress];
  const bool is_data = packet.kind == PacketKind::data;
  const bool lost = parameters.can_lose && is_lost(ingress);
  if (parameters.credited && is_data && (lost || packet.route == 0))
    return_credit(net_.vc_id(ingress, packet.vc), now_);
  if (lost) {
    count(fabric_.link(ingress).reverse, &Congestion::drops);
  } else if (node_ < fabric_.chips()) {
    deliver(ingress, packet);
  } else if (parameters.credited && is_data) {
    pass_through(ingress, packet);
  } else {
    switch_packet(ingress, packet);
  }
}

/// Forwards a packet through a switch without credits. Data that must wait takes space in the shared buffer, which may
/// drop the packet or trigger PFC.
inline void Partition::switch_packet(LinkId ingress, const Packet& arrived) {
  Packet packet = arrived;
  const LinkId link = net_.timeline.forward(Tier::scale_out, node_, packet);
  EgressPort& port = net_.ports[link];
  if (packet.kind != PacketKind::data) {
    pool_.push(port.injection, packet, 0);
    serve_by_roce(link);
    return;
  }
  if (port.free_at <= now_ && port.idle() && !port.xoff_received) {
    transmit(link, packet);
    return;
  }
  const bool was_pausing = net_.buffers.is_pausing(ingress);
  if (!net_.buffers.admit(node_, ingress, packet.bytes + net_.links[link].header, port.queued_bytes)) {
    count(link, &Congestion::drops);
    return;
  }
  if (net_.buffers.is_pausing(ingress) != was_pausing) update_pfc(ingress);
  pool_.push(port.first_vc.straight, packet, ingress);
  port.queued_bytes += packet.bytes;
  if (port.free_at <= now_ || !port.wake_pending) serve_by_roce(link);
  note_queue(link, port.queued_bytes);
}

/// Hands a packet to the NIC that it has reached, passes its data on to the endpoint, and sends the NIC's replies.
[[gnu::noinline]] void Partition::deliver(LinkId ingress, const Packet& packet) {
  const Nics::Received received = net_.nics.receive(packet, now_);
  if (received.bytes > 0)
    net_.endpoints.receive(received.connection->receiver, received.round, received.bytes, now_, scheduled_);
  if (received.acknowledged) net_.endpoints.acknowledge(received.connection->sender, now_);
  for (Packet reply : received.replies) {
    const LinkId link = net_.timeline.forward(Tier::scale_out, node_, reply);
    pool_.push(net_.ports[link].injection, reply, 0);
  }
  if (!received.replies.empty() || packet.kind == PacketKind::nak) serve_by_roce(ingress);
}

/// Serves a RoCE link: a PFC frame first, then ACKs, NAKs and CNPs, and then data unless the link has received XOFF.
void Partition::serve_by_roce(LinkId link) {
  EgressPort& port = net_.ports[link];
  const bool is_nic = node_ < fabric_.chips();
  if (port.free_at <= now_) {
    if (port.pfc_frame_due) {
      send_pfc_frame(link);
    } else if (!port.injection.empty()) {
      transmit(link, pool_.pop(port.injection).packet);
    } else if (port.xoff_received || !(is_nic ? send_from_nic(link) : send_from_switch(link))) {
      counters_.waited_for_credit |= port.first_vc.credits == 0;
      return;
    }
  }
  if (!port.idle() || (is_nic && net_.nics.has_work(node_))) wake_when_free(link);
}

/// Sends a switch's next queued data packet. Returns whether it sent one.
inline bool Partition::send_from_switch(LinkId link) {
  const LinkParameters& parameters = net_.links[link];
  if (parameters.credited) return forward_waiting(link, 1);
  EgressPort& port = net_.ports[link];
  if (port.queued_bytes == 0) return false;
  QueuedPacket& next = pool_.pop(port.first_vc.straight);
  port.queued_bytes -= next.packet.bytes;
  if (net_.roce.dcqcn) mark_ecn(link, next.packet);
  const bool was_pausing = net_.buffers.is_pausing(next.origin);
  net_.buffers.release(node_, next.origin, next.packet.bytes + parameters.header);
  if (net_.buffers.is_pausing(next.origin) != was_pausing) update_pfc(next.origin);
  transmit(link, next.packet);
  return true;
}

/// Sends a NIC's next data packet. Returns whether it sent one.
[[gnu::noinline]] bool Partition::send_from_nic(LinkId link) {
  if (net_.ports[link].first_vc.credits == 0) return false;
  Nics::Sent sent;
  if (!net_.nics.send(node_, link, now_, scheduled_, sent)) return false;
  net_.timeline.forward(Tier::scale_out, node_, sent.packet);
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
  EgressPort& port = net_.ports[link];
  port.pfc_frame_due = false;
  port.xoff_sent = !port.xoff_sent;
  const Link& ends = fabric_.link(link);
  if (port.xoff_sent) count(ends.reverse, &Congestion::pauses);
  post(serialize(link, pause_frame_bytes) + net_.roce.pause_response.picoseconds, ends.target,
       Event::key_of(EventType::credit, net_.vc_id(ends.reverse, 0)),
       {.kind = port.xoff_sent ? PacketKind::xoff : PacketKind::xon});
}

/// Queues a PFC frame, or cancels one, so that the upstream sender learns the buffer's current state.
void Partition::update_pfc(LinkId ingress) {
  EgressPort& port = net_.ports[ingress];
  port.pfc_frame_due = net_.buffers.is_pausing(ingress) != port.xoff_sent;
  if (port.pfc_frame_due) pfc_pending_.push_back(ingress);
}

/// Marks a packet with ECN as it leaves, by the depth of the queue behind it, so that the queue does not delay the
/// signal.
void Partition::mark_ecn(LinkId link, Packet& packet) {
  const double chance = packet.ecn_ce ? 0 : mark_probability(*net_.roce.dcqcn, net_.ports[link].queued_bytes);
  if (chance == 0 || random_draw(link, 1) >= chance) return;
  packet.ecn_ce = true;
  count(link, &Congestion::ecn_marks);
}

}  // namespace podsim
