#include "engine/packet/transport/roce.h"

#include <algorithm>
#include <utility>

#include "core/hash.h"
#include "engine/packet/link/switch_buffers.h"

namespace podsim {
namespace {

/// Whether a change of state can lose packets. A link that dies loses or reorders them, and one that speeds up can
/// overrun the PFC headroom.
bool can_lose(const Fabric& before, const Fabric& after) {
  for (LinkId link = 0; link < before.links().size(); ++link) {
    const bool dies = after.capacity(link) == 0 && before.capacity(link) > 0;
    if ((dies || after.capacity(link) > before.capacity(link)) && before.kind_of(link).tier == Tier::scale_out)
      return true;
  }
  return false;
}

/// The earliest time at which a packet can be lost. No retransmission timer expires before it, so that a long PFC pause
/// causes no retransmission while the network is lossless.
Picoseconds first_possible_loss(const Fabric& fabric, const Roce& roce) {
  const auto lacks_headroom = [&](const LinkKind& kind) {
    return kind.tier == Tier::scale_out && roce.headroom && *roce.headroom < headroom_needed(kind, roce);
  };
  if (roce.flow_control == FlowControl::none || roce.loss_rate > 0 ||
      std::ranges::any_of(fabric.kinds(), lacks_headroom))
    return 0;
  const Fabric* before = &fabric;
  for (const FabricChange& change : fabric.changes()) {
    if (can_lose(*std::exchange(before, &change.state), change.state)) return change.at.picoseconds;
  }
  return never;
}

}  // namespace

RoceTransport::RoceTransport(const Fabric& fabric, const NetworkScale& scale,
                             const std::vector<Connection>& connections, std::uint64_t seed)
    : connections_(connections),
      seed_(seed),
      network_(fabric.blueprint().hardware.scale_out.value_or(ScaleOut{})),
      takes_any_order_(network_.sprays() || fabric.blueprint().has_planes_apart()),
      line_rate_(scale.nic_rate),
      first_loss_(first_possible_loss(fabric, network_.roce)) {}

std::uint64_t RoceTransport::bytes_per_queue_pair(const Roce& roce) {
  return sizeof(SenderQp) + sizeof(ReceiverQp) + (roce.dcqcn ? sizeof(DcqcnSender) + sizeof(Picoseconds) : 0);
}

void RoceTransport::reserve(std::uint64_t queue_pairs) {
  senders_.reserve(queue_pairs);
  receivers_.reserve(queue_pairs);
}

void RoceTransport::open(ConnectionId id) {
  const std::size_t qps = senders_.size() + connections_[id].qps;
  senders_.resize(qps, {id});
  receivers_.resize(qps, {id});
  if (network_.roce.dcqcn) {
    dcqcn_.resize(qps, DcqcnSender(line_rate_));
    next_cnp_at_.resize(qps);
  }
  if (takes_any_order_ && first_loss_ != never) received_psns_.resize(qps);
}

inline RoceTransport::PacketPosition RoceTransport::position_of(const Connection& connection, std::uint32_t qp,
                                                                std::uint32_t psn, std::uint32_t skipped) const {
  const std::uint32_t sequence = (psn + skipped) * connection.qps + (qp - connection.first_qp);
  const std::uint32_t round = sequence < connection.message.count ? 0 : sequence / connection.message.count;
  const std::uint32_t packet = sequence - round * connection.message.count;
  const bool ends_message = connection.message.count - packet <= connection.qps;
  return {round, packet, ends_message, ends_message || (psn + 1) % network_.roce.ack_interval == 0};
}

void RoceTransport::post(ConnectionId id, std::uint32_t packets) {
  const Connection& connection = connections_[id];
  for (std::uint32_t index = 0; index < std::min(connection.qps, packets); ++index) {
    SenderQp& sender = senders_[connection.first_qp + index];
    sender.posted_psn = ceil_div(packets - index, connection.qps) - sender.skipped;
  }
}

QueuePairCounts RoceTransport::counts(std::uint32_t qp) const {
  const SenderQp& sender = senders_[qp];
  return {sender.posted_psn, sender.sent_psn, receivers_[qp].expected_psn, sender.acked_psn, sender.skipped};
}

void RoceTransport::skip(std::uint32_t qp, std::uint32_t packets) {
  senders_[qp].posted_psn -= packets;
  receivers_[qp].skipped = senders_[qp].skipped += packets;
}

RouteRequest RoceTransport::next_route(std::uint32_t qp, Picoseconds /*now*/) const {
  const Connection& connection = connections_[senders_[qp].connection];
  const std::uint64_t sequence = senders_[qp].next_psn * connection.qps + (qp - connection.first_qp);
  return {connection.from, connection.to, sequence, sequence + connection.entropy_offset, seed_};
}

bool RoceTransport::make_packet(std::uint32_t qp, Picoseconds now, LocalEvents& scheduled, Packet& packet) {
  SenderQp& sender = senders_[qp];
  const Connection& connection = connections_[sender.connection];
  const PacketPosition position = position_of(connection, qp, sender.next_psn, sender.skipped);
  packet.receiver = qp;
  packet.psn = sender.next_psn;
  packet.bytes = connection.message.payload(position.packet);
  const bool is_resent = sender.next_psn < sender.sent_psn;
  sender.sent_psn = std::max(sender.sent_psn, ++sender.next_psn);
  if (!dcqcn_.empty()) dcqcn_[qp].send(*network_.roce.dcqcn, now, packet.bytes + network_.cable.header.count);
  if (first_loss_ == never || !position.ack_request) return is_resent;

  sender.ack_request_psn = sender.next_psn;
  if (sender.deadline == 0) {
    // Senders that retry in step would lose the same packets each time, so a retry waits up to a quarter longer.
    const Picoseconds timeout = network_.roce.retransmit_timeout.picoseconds;
    const auto jitter =
        static_cast<Picoseconds>(hash(hash(seed_, qp), static_cast<std::uint64_t>(now)) >> 1) % (timeout / 4);
    sender.deadline = now + timeout + (sender.timed_out ? jitter : 0);
  }
  if (!std::exchange(sender.timer_set, true))
    scheduled.push_back({sender.deadline, LocalEventKind::retransmit_timeout, qp});
  return is_resent;
}

/// Go-back-N: resumes sending from the first PSN that is not acknowledged.
void RoceTransport::go_back_n(std::uint32_t qp) {
  SenderQp& sender = senders_[qp];
  sender.next_psn = sender.ack_request_psn = sender.acked_psn;
  sender.deadline = 0;
}

void RoceTransport::check_timer(std::uint32_t qp, Picoseconds now, LocalEvents& scheduled) {
  SenderQp& sender = senders_[qp];
  if (sender.deadline != 0) sender.deadline = std::max(sender.deadline, first_loss_);
  sender.timer_set = sender.deadline > now;
  if (sender.timer_set) {
    scheduled.push_back({sender.deadline, LocalEventKind::retransmit_timeout, qp});
  } else if (sender.deadline != 0) {
    sender.timed_out = true;
    go_back_n(qp);
  }
}

void RoceTransport::receive(const Packet& packet, Picoseconds now, Received& received) {
  if (packet.kind == PacketKind::data) {
    receive_data(packet, now, received);
  } else {
    receive_reply(packet, now, received);
  }
}

/// Handles an ACK, a NAK or a CNP at the sender.
void RoceTransport::receive_reply(const Packet& packet, Picoseconds now, Received& received) {
  SenderQp& sender = senders_[packet.receiver];
  received.connection = &connections_[sender.connection];
  if (packet.kind == PacketKind::cnp) {
    dcqcn_[packet.receiver].on_cnp(*network_.roce.dcqcn, now);
    return;
  }
  received.acknowledged = packet.psn > sender.acked_psn;
  if (received.acknowledged) {
    sender.acked_psn = packet.psn;
    sender.timed_out = false;
    sender.next_psn = std::max(sender.next_psn, packet.psn);
    sender.deadline = packet.psn < sender.ack_request_psn ? now + network_.roce.retransmit_timeout.picoseconds : 0;
  }
  received.may_send = packet.kind == PacketKind::nak;
  if (received.may_send && packet.psn == sender.acked_psn) go_back_n(packet.receiver);
}

/// Accepts a sprayed data packet, whatever its PSN. Returns whether to send an ACK.
bool RoceTransport::receive_in_any_order(const Packet& packet, const Connection& connection, Received& received) {
  const std::uint32_t qp = packet.receiver;
  std::uint32_t& expected_psn = receivers_[qp].expected_psn;
  const std::uint32_t skipped = receivers_[qp].skipped;
  const PacketPosition position = position_of(connection, qp, packet.psn, skipped);
  received.round = position.round;
  if (received_psns_.empty()) {  // without loss no packet arrives twice, so a count is enough
    received.bytes = packet.bytes;
    return position_of(connection, qp, expected_psn++, skipped).ack_request;
  }
  std::vector<bool>& seen = received_psns_[qp];
  if (seen.size() <= packet.psn) seen.resize(packet.psn + 1);
  if (seen[packet.psn]) return position.ack_request || packet.psn < expected_psn;
  seen[packet.psn] = true;
  received.bytes = packet.bytes;
  bool ack_requested = false;
  for (; expected_psn < seen.size() && seen[expected_psn]; ++expected_psn)
    ack_requested |= position_of(connection, qp, expected_psn, skipped).ack_request;
  return ack_requested;
}

void RoceTransport::receive_data(const Packet& packet, Picoseconds now, Received& received) {
  const std::uint32_t qp = packet.receiver;
  ReceiverQp& receiver = receivers_[qp];
  const Connection& connection = *(received.connection = &connections_[receiver.connection]);
  if (packet.ecn_ce && next_cnp_at_[qp] <= now) {
    next_cnp_at_[qp] = now + network_.roce.dcqcn->notify_interval.picoseconds;
    received.replies.push_back(reply(PacketKind::cnp, qp));
  }
  if (takes_any_order_) {
    if (receive_in_any_order(packet, connection, received)) received.replies.push_back(reply(PacketKind::ack, qp));
    return;
  }
  if (packet.psn > receiver.expected_psn) {
    if (!std::exchange(receiver.nak_sent, true)) received.replies.push_back(reply(PacketKind::nak, qp));
    return;
  }
  const PacketPosition position = position_of(connection, qp, packet.psn, receiver.skipped);
  const bool is_new = packet.psn == receiver.expected_psn;
  if (is_new) {
    received.round = position.round;
    receiver.bytes += packet.bytes;
    if (position.ends_message) received.bytes = std::exchange(receiver.bytes, 0);
    ++receiver.expected_psn;
    receiver.nak_sent = false;
  }
  if (position.ack_request || !is_new) received.replies.push_back(reply(PacketKind::ack, qp));
}

/// Makes an ACK, a NAK or a CNP, which carries the PSN that the receiver expects next.
Reply RoceTransport::reply(PacketKind kind, std::uint32_t qp) const {
  const ReceiverQp& receiver = receivers_[qp];
  const Connection& connection = connections_[receiver.connection];
  const std::uint64_t entropy = receiver.expected_psn / network_.roce.ack_interval + connection.entropy_offset;
  Packet packet{qp, receiver.expected_psn};
  packet.kind = kind;
  return {packet, {connection.to, connection.from, qp - connection.first_qp, entropy, seed_}};
}

}  // namespace podsim
