// A partition's links where NICs send: pauses, marks and losses.
#include "core/hash.h"
#include "engine/packet/partition.h"

namespace podsim {

/// From 0 up to 1. A link handles one packet at a time, so its id and the time tell the draws apart.
double Partition::draw(LinkId link, std::uint64_t purpose) const {
  return static_cast<double>(hash(hash(world_.seed, purpose << 32 | link), static_cast<std::uint64_t>(now_)) >> 11) *
         0x1p-53;
}

/// Under credits a dead link still delivers what was already routed over it.
bool Partition::is_lost(LinkId against) const {
  if (world_.has_faults && !world_.hops[against].credited && world_.timeline.at(now_).capacity(against) == 0)
    return true;
  return world_.roce.loss_rate > 0 && draw(against, 0) < world_.roce.loss_rate;
}

void Partition::arrive_by_roce(LinkId against, const Packet& packet) {
  const Hop& hop = world_.hops[against];
  const bool is_data = packet.kind == PacketKind::data;
  const bool lost = hop.can_lose && is_lost(against);
  if (hop.credited && is_data && (lost || packet.route == 0)) return_credit(world_.lane_id(against, packet.lane), now_);
  if (lost) {
    count(fabric_.link(against).reverse, &Congestion::drops);
  } else if (node_ < fabric_.chips()) {
    deliver(against, packet);
  } else if (hop.credited && is_data) {
    pass_through(against, packet);
  } else {
    switch_packet(against, packet);
  }
}

inline void Partition::switch_packet(LinkId against, const Packet& arrived) {
  Packet packet = arrived;
  const LinkId link = world_.timeline.forward(Tier::scale_out, node_, packet);
  Output& output = world_.outputs[link];
  if (packet.kind != PacketKind::data) {
    pool_.push(output.own, packet, 0);
    serve_by_roce(link);
    return;
  }
  if (output.free_at <= now_ && output.idle() && !output.paused) {
    transmit(link, packet);
    return;
  }
  const bool was_pausing = world_.buffers.is_pausing(against);
  if (!world_.buffers.admit(node_, against, packet.bytes + world_.hops[link].header, output.queued_bytes)) {
    count(link, &Congestion::drops);
    return;
  }
  if (world_.buffers.is_pausing(against) != was_pausing) review_pause(against);
  pool_.push(output.first_lane.straight, packet, against);
  output.queued_bytes += packet.bytes;
  if (output.free_at <= now_ || !output.wake_pending) serve_by_roce(link);
  note_queue(link, output.queued_bytes);
}

[[gnu::noinline]] void Partition::deliver(LinkId against, const Packet& packet) {
  const Nics::Heard heard = world_.nics.receive(packet, now_);
  if (heard.bytes > 0) world_.endpoints.receive(heard.connection->receiver, heard.round, heard.bytes, now_, news_);
  if (heard.acknowledged) world_.endpoints.acknowledge(heard.connection->sender, now_);
  for (Packet reply : heard.replies) {
    const LinkId link = world_.timeline.forward(Tier::scale_out, node_, reply);
    pool_.push(world_.outputs[link].own, reply, 0);
  }
  if (!heard.replies.empty() || packet.kind == PacketKind::nak) serve_by_roce(against);
}

void Partition::serve_by_roce(LinkId link) {
  Output& output = world_.outputs[link];
  const bool is_nic = node_ < fabric_.chips();
  if (output.free_at <= now_) {
    if (output.frame_due) {
      send_pause_frame(link);
    } else if (!output.own.empty()) {
      transmit(link, pool_.pop(output.own).packet);
    } else if (output.paused || !(is_nic ? send_from_nic(link) : send_from_switch(link))) {
      counters_.waited_for_credit |= output.first_lane.credits == 0;
      return;
    }
  }
  if (!output.idle() || (is_nic && world_.nics.has_work(node_))) wake_when_free(link);
}

inline bool Partition::send_from_switch(LinkId link) {
  const Hop& hop = world_.hops[link];
  if (hop.credited) return forward_waiting(link, 1);
  Output& output = world_.outputs[link];
  if (output.queued_bytes == 0) return false;
  Waiting& next = pool_.pop(output.first_lane.straight);
  output.queued_bytes -= next.packet.bytes;
  if (world_.roce.dcqcn) mark(link, next.packet);
  const bool was_pausing = world_.buffers.is_pausing(next.origin);
  world_.buffers.release(node_, next.origin, next.packet.bytes + hop.header);
  if (world_.buffers.is_pausing(next.origin) != was_pausing) review_pause(next.origin);
  transmit(link, next.packet);
  return true;
}

[[gnu::noinline]] bool Partition::send_from_nic(LinkId link) {
  if (world_.outputs[link].first_lane.credits == 0) return false;
  Nics::Sent sent;
  if (!world_.nics.send(node_, link, now_, news_, sent)) return false;
  world_.timeline.forward(Tier::scale_out, node_, sent.packet);
  if (sent.last || sent.metered) world_.endpoints.sent_by_nic(sent, now_, news_);
  if (sent.again) ++counters_.retransmits;
  if (sent.last) hungry_.push_back(sent.seat);
  transmit(link, sent.packet);
  return true;
}

/// It is never lost: a real pause runs out, and is sent again while it is needed.
void Partition::send_pause_frame(LinkId link) {
  Output& output = world_.outputs[link];
  output.frame_due = false;
  output.pausing = !output.pausing;
  const Link& ends = fabric_.link(link);
  if (output.pausing) count(ends.reverse, &Congestion::pauses);
  post(occupy(link, pause_frame_bytes) + world_.roce.pause_response.picoseconds, ends.target,
       Event::key_of(EventType::credit, world_.lane_id(ends.reverse, 0)),
       {.kind = output.pausing ? PacketKind::pause : PacketKind::resume});
}

void Partition::review_pause(LinkId port) {
  Output& output = world_.outputs[port];
  output.frame_due = world_.buffers.is_pausing(port) != output.pausing;
  if (output.frame_due) with_frames_.push_back(port);
}

/// A packet is marked as it leaves, by the queue behind it, so that the news is not delayed by that queue.
void Partition::mark(LinkId link, Packet& packet) {
  const double chance = packet.marked ? 0 : mark_probability(*world_.roce.dcqcn, world_.outputs[link].queued_bytes);
  if (chance == 0 || draw(link, 1) >= chance) return;
  packet.marked = true;
  count(link, &Congestion::ecn_marks);
}

}  // namespace podsim
