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
bool Partition::is_lost(LinkId against, const Wire& wire) const {
  if (world_.has_faults && !wire.credited && world_.timeline.at(now_).capacity(against) == 0) return true;
  return world_.roce.loss_rate > 0 && draw(against, 0) < world_.roce.loss_rate;
}

void Partition::arrive_by_roce(LinkId against, const Packet& packet) {
  const Wire& wire = world_.wire_of(against);
  const bool is_data = packet.kind == PacketKind::data;
  const bool lost = is_lost(against, wire);
  if (is_data && wire.credited && (lost || packet.route == 0))
    return_credit(world_.lane_id(against, packet.lane), now_);
  if (lost) {
    count(fabric_.link(against).reverse, {.drops = 1});
  } else if (packet.route != 0 && is_data) {
    pass_through(against, packet);
  } else if (packet.route != 0) {
    Packet onward = packet;
    const LinkId link = world_.timeline.forward(Tier::scale_out, node_, onward);
    pool_.push(world_.outputs[link].own, onward, 0);
    serve_by_roce(link);
  } else {
    const Nics::Heard heard = world_.nics.receive(packet, now_);
    if (heard.round) world_.endpoints.receive(heard.connection->receiver, *heard.round, packet.bytes, now_, news_);
    if (heard.acknowledged) world_.endpoints.acknowledge(heard.connection->sender, now_);
    for (Packet reply : heard.replies) {
      const LinkId link = world_.timeline.forward(Tier::scale_out, node_, reply);
      pool_.push(world_.outputs[link].own, reply, 0);
    }
    if (!heard.replies.empty() || packet.kind == PacketKind::nak) serve_by_roce(against);
  }
}

void Partition::serve_by_roce(LinkId link) {
  Output& output = world_.outputs[link];
  const bool is_nic = node_ < fabric_.chips();
  if (output.free_at <= now_) {
    if (output.frame_due) {
      send_pause_frame(link);
    } else if (!output.own.empty()) {
      transmit(link, pool_.pop(output.own).packet);
    } else if (output.paused || !(is_nic ? send_from_nic(link) : forward_waiting(link, 1))) {
      counters_.waited_for_credit |= output.first_lane.credits == 0;
      return;
    }
  }
  if (!output.idle() || (is_nic && world_.nics.has_work(node_))) wake_when_free(link);
}

bool Partition::send_from_nic(LinkId link) {
  if (world_.outputs[link].first_lane.credits == 0) return false;
  std::optional<Nics::Sent> sent = world_.nics.send(node_, link, now_, news_);
  if (!sent) return false;
  world_.timeline.forward(Tier::scale_out, node_, sent->packet);
  transmit(link, sent->packet);
  world_.endpoints.sent_by_nic(*sent, now_, news_);
  if (sent->again) ++counters_.retransmits;
  if (sent->last) hungry_.push_back(sent->seat);
  return true;
}

/// It is never lost: a real pause runs out, and is sent again while it is needed.
void Partition::send_pause_frame(LinkId link) {
  Output& output = world_.outputs[link];
  output.frame_due = false;
  output.pausing = !output.pausing;
  const Link& ends = fabric_.link(link);
  if (output.pausing) count(ends.reverse, {.pauses = 1});
  post({occupy(link, world_.wire_of(link), pause_frame_bytes) + world_.roce.pause_response.picoseconds,
        ends.target,
        Event::key_of(EventType::credit, world_.lane_id(ends.reverse, 0)),
        {.kind = output.pausing ? PacketKind::pause : PacketKind::resume}});
}

void Partition::review_pause(LinkId port) {
  Output& output = world_.outputs[port];
  output.frame_due = world_.buffers.is_pausing(port) != output.pausing;
  if (output.frame_due) with_frames_.push_back(port);
}

/// Returns whether the switch has room for the packet.
bool Partition::hold(LinkId against, LinkId link, const Packet& packet) {
  const bool was_pausing = world_.buffers.is_pausing(against);
  if (!world_.buffers.admit(node_, against, packet.bytes + world_.wire_of(link).header,
                            world_.outputs[link].queued_bytes)) {
    count(link, {.drops = 1});
    return false;
  }
  if (world_.buffers.is_pausing(against) != was_pausing) review_pause(against);
  return true;
}

/// A packet is marked as it leaves, by the queue behind it, so that the news is not delayed by that queue.
void Partition::let_go(LaneId origin, LinkId link, Packet& packet) {
  const Wire& wire = world_.wire_of(link);
  if (const auto& dcqcn = world_.roce.dcqcn; dcqcn && !packet.marked) {
    const double chance = mark_chance(*dcqcn, world_.outputs[link].queued_bytes);
    packet.marked = chance > 0 && draw(link, 1) < chance;
    if (packet.marked) count(link, {.ecn_marks = 1});
  }
  if (wire.credited) return;
  const LinkId port = origin >> world_.lane_bits;
  const bool was_pausing = world_.buffers.is_pausing(port);
  world_.buffers.release(node_, port, packet.bytes + wire.header);
  if (world_.buffers.is_pausing(port) != was_pausing) review_pause(port);
}

}  // namespace podsim
