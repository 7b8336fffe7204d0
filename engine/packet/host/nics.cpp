#include "engine/packet/host/nics.h"

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "core/hash.h"
#include "engine/packet/link/switch_buffers.h"
#include "engine/packet/transport/pacing.h"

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

bool has_transport(const Fabric& fabric) {
  if (!fabric.networks()[index_of(Tier::scale_out)]) return false;
  const Roce& roce = fabric.blueprint().hardware.scale_out.value().roce;
  return roce.flow_control != FlowControl::credits || roce.dcqcn || roce.loss_rate > 0;
}

Nics::Nics(const FabricTimeline& timeline, std::uint64_t seed)
    : timeline_(timeline),
      seed_(seed),
      network_(timeline.at(0).blueprint().hardware.scale_out.value_or(ScaleOut{})),
      first_loss_(first_possible_loss(timeline.at(0), network_.roce)),
      nics_(has_transport(timeline.at(0)) ? timeline.at(0).chips() : 0) {}

std::uint64_t Nics::bytes_for(const Fabric& fabric, std::uint64_t connections, std::uint64_t queue_pairs) {
  const auto& network = fabric.blueprint().hardware.scale_out;
  const std::size_t for_dcqcn = network && network->roce.dcqcn ? sizeof(DcqcnSender) + sizeof(Picoseconds) : 0;
  return connections * (sizeof(Connection) + sizeof(ConnectionProgress)) +
         queue_pairs * (sizeof(SenderQp) + sizeof(ReceiverQp) + for_dcqcn);
}

void Nics::reserve(std::uint64_t connections, std::uint64_t queue_pairs) {
  connections_.reserve(connections);
  progress_.reserve(connections);
  senders_.reserve(queue_pairs);
  receivers_.reserve(queue_pairs);
}

ConnectionId Nics::connect(Connection connection, std::uint32_t rounds) {
  const std::uint64_t packets = std::uint64_t{connection.message.count} * rounds;
  connection.first_qp = static_cast<std::uint32_t>(senders_.size());
  connection.qps =
      static_cast<std::uint32_t>(std::min<std::uint64_t>(network_.sprays() ? 1 : network_.queue_pairs, packets));
  const std::size_t qps = senders_.size() + connection.qps;
  if (qps > most_queue_pairs || packets >= none) {
    throw InputError("past the packet engine's limits of 2^26 queue pairs and 2^32 packets in each; use --engine flow");
  }
  senders_.resize(qps, {connections()});
  receivers_.resize(qps, {connections()});
  if (network_.roce.dcqcn) {
    dcqcn_.resize(qps, DcqcnSender(network_.cable.bandwidth * (network_.cable.efficiency * network_.planes)));
    next_cnp_at_.resize(qps);
  }
  if (network_.sprays() && first_loss_ != never) received_psns_.resize(qps);
  has_rates_ |= connection.rate.bytes_per_second > 0;
  progress_.emplace_back();
  connections_.push_back(connection);
  return connections() - 1;
}

inline Nics::PacketPosition Nics::position_of(const Connection& connection, std::uint32_t qp, std::uint32_t psn) const {
  const std::uint32_t sequence = psn * connection.qps + (qp - connection.first_qp);
  const std::uint32_t round = sequence < connection.message.count ? 0 : sequence / connection.message.count;
  const std::uint32_t packet = sequence - round * connection.message.count;
  const bool ends_message = connection.message.count - packet <= connection.qps;
  return {sequence, round, packet, ends_message, ends_message || (psn + 1) % network_.roce.ack_interval == 0};
}

/// Puts a queue pair at the tail of its NIC's round-robin list.
void Nics::append(Nic& nic, std::uint32_t qp) {
  senders_[qp].next_active = none;
  (nic.first == none ? nic.first : senders_[nic.last].next_active) = qp;
  nic.last = qp;
}

/// Adds a queue pair to the round-robin list, if it has packets to send and is not active already.
void Nics::activate(std::uint32_t qp) {
  SenderQp& sender = senders_[qp];
  if (sender.next_psn < sender.posted_psn && !std::exchange(sender.active, true))
    append(nics_[connections_[sender.connection].from], qp);
}

/// Returns when DCQCN and the connection's rate allow the queue pair's next packet.
inline Picoseconds Nics::next_send_of(std::uint32_t qp) const {
  return std::max(dcqcn_.empty() ? 0 : dcqcn_[qp].next_send(),
                  has_rates_ ? progress_[senders_[qp].connection].paced_until : 0);
}

void Nics::post(ConnectionId id) {
  const Connection& connection = connections_[id];
  const std::uint32_t packets = ++progress_[id].rounds_posted * connection.message.count;
  progress_[id].packets_to_make += connection.message.count;
  for (std::uint32_t index = 0; index < std::min(connection.qps, packets); ++index) {
    senders_[connection.first_qp + index].posted_psn = ceil_div(packets - index, connection.qps);
    activate(connection.first_qp + index);
  }
}

/// Removes from the round-robin list, and returns, the next queue pair that may send. Returns `none` if there is none.
std::uint32_t Nics::next_qp(Nic& nic, Picoseconds now) {
  for (; !nic.paced.empty() && nic.paced.top().first <= now; nic.paced.pop()) append(nic, nic.paced.top().second);
  while (nic.first != none) {
    const std::uint32_t qp = std::exchange(nic.first, senders_[nic.first].next_active);
    if (senders_[qp].next_psn == senders_[qp].posted_psn) {
      senders_[qp].active = false;
    } else if (const Picoseconds allowed_at = next_send_of(qp); allowed_at > now) {
      nic.paced.emplace(allowed_at, qp);
    } else {
      return qp;
    }
  }
  return none;
}

bool Nics::send(Chip chip, LinkId link, Picoseconds now, LocalEvents& scheduled, Sent& sent) {
  Nic& nic = nics_[chip];
  if (const std::uint32_t qp = now < nic.held_until ? none : next_qp(nic, now); qp != none) {
    make_packet(qp, now, scheduled, sent);
    senders_[qp].active = senders_[qp].next_psn < senders_[qp].posted_psn;
    if (senders_[qp].active) append(nic, qp);
    return true;
  }
  if (!has_work(chip)) return false;
  const Picoseconds when = now < nic.held_until ? nic.held_until : nic.paced.top().first;
  if (nic.wake_at <= now || when < nic.wake_at)
    scheduled.push_back({nic.wake_at = when, LocalEventKind::nic_ready, link});
  return false;
}

inline void Nics::make_packet(std::uint32_t qp, Picoseconds now, LocalEvents& scheduled, Sent& sent) {
  SenderQp& sender = senders_[qp];
  const Connection& connection = connections_[sender.connection];
  const PacketPosition position = position_of(connection, qp, sender.next_psn);
  sent = {{qp, sender.next_psn, connection.message.payload(position.packet)},
          connection.sender,
          sender.next_psn < sender.sent_psn,
          false,
          connection.rate_limited};
  timeline_.route(
      Tier::scale_out,
      {connection.from, connection.to, position.sequence, position.sequence + connection.entropy_offset, seed_}, now,
      sent.packet);
  sender.sent_psn = std::max(sender.sent_psn, ++sender.next_psn);
  sent.last = !sent.retransmission && --progress_[sender.connection].packets_to_make == 0;
  if (connection.rate.bytes_per_second > 0) {
    Picoseconds& paced_until = progress_[sender.connection].paced_until;
    paced_until = next_paced_send(paced_until, now, connection.rate.seconds_for({sent.packet.bytes}));
  }
  if (!dcqcn_.empty()) dcqcn_[qp].send(*network_.roce.dcqcn, now, sent.packet.bytes + network_.cable.header.count);
  if (first_loss_ == never || !position.ack_request) return;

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
}

/// Go-back-N: resumes sending from the first PSN that is not acknowledged.
void Nics::go_back_n(std::uint32_t qp) {
  SenderQp& sender = senders_[qp];
  sender.next_psn = sender.ack_request_psn = sender.acked_psn;
  sender.deadline = 0;
  activate(qp);
}

void Nics::check_timer(std::uint32_t qp, Picoseconds now, LocalEvents& scheduled) {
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

Nics::Received Nics::receive(const Packet& packet, Picoseconds now) {
  Received received;
  if (packet.kind == PacketKind::data) {
    receive_data(packet, now, received);
  } else {
    receive_reply(packet, now, received);
  }
  return received;
}

/// Handles an ACK, a NAK or a CNP at the sender.
void Nics::receive_reply(const Packet& packet, Picoseconds now, Received& received) {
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
  if (packet.kind == PacketKind::nak && packet.psn == sender.acked_psn) go_back_n(packet.receiver);
}

/// Accepts a sprayed data packet, whatever its PSN. Returns whether to send an ACK.
bool Nics::receive_in_any_order(const Packet& packet, const Connection& connection, Received& received) {
  const std::uint32_t qp = packet.receiver;
  std::uint32_t& expected_psn = receivers_[qp].expected_psn;
  const PacketPosition position = position_of(connection, qp, packet.psn);
  received.round = position.round;
  if (received_psns_.empty()) {  // without loss no packet arrives twice, so a count is enough
    received.bytes = packet.bytes;
    return position_of(connection, qp, expected_psn++).ack_request;
  }
  std::vector<bool>& seen = received_psns_[qp];
  if (seen.size() <= packet.psn) seen.resize(packet.psn + 1);
  if (seen[packet.psn]) return position.ack_request || packet.psn < expected_psn;
  seen[packet.psn] = true;
  received.bytes = packet.bytes;
  bool ack_requested = false;
  for (; expected_psn < seen.size() && seen[expected_psn]; ++expected_psn)
    ack_requested |= position_of(connection, qp, expected_psn).ack_request;
  return ack_requested;
}

void Nics::receive_data(const Packet& packet, Picoseconds now, Received& received) {
  const std::uint32_t qp = packet.receiver;
  ReceiverQp& receiver = receivers_[qp];
  const Connection& connection = *(received.connection = &connections_[receiver.connection]);
  if (packet.ecn_ce && next_cnp_at_[qp] <= now) {
    next_cnp_at_[qp] = now + network_.roce.dcqcn->notify_interval.picoseconds;
    received.replies.push_back(reply(PacketKind::cnp, qp, now));
  }
  if (network_.sprays()) {
    if (receive_in_any_order(packet, connection, received)) received.replies.push_back(reply(PacketKind::ack, qp, now));
    return;
  }
  if (packet.psn > receiver.expected_psn) {
    if (!std::exchange(receiver.nak_sent, true)) received.replies.push_back(reply(PacketKind::nak, qp, now));
    return;
  }
  const PacketPosition position = position_of(connection, qp, packet.psn);
  const bool is_new = packet.psn == receiver.expected_psn;
  if (is_new) {
    received.round = position.round;
    receiver.bytes += packet.bytes;
    if (position.ends_message) received.bytes = std::exchange(receiver.bytes, 0);
    ++receiver.expected_psn;
    receiver.nak_sent = false;
  }
  if (position.ack_request || !is_new) received.replies.push_back(reply(PacketKind::ack, qp, now));
}

/// Makes and routes an ACK, a NAK or a CNP, which carries the PSN that the receiver expects next.
Packet Nics::reply(PacketKind kind, std::uint32_t qp, Picoseconds now) const {
  const ReceiverQp& receiver = receivers_[qp];
  const Connection& connection = connections_[receiver.connection];
  Packet packet{.receiver = qp, .psn = receiver.expected_psn, .kind = kind};
  const std::uint64_t entropy = receiver.expected_psn / network_.roce.ack_interval + connection.entropy_offset;
  timeline_.route(Tier::scale_out, {connection.to, connection.from, qp - connection.first_qp, entropy, seed_}, now,
                  packet);
  return packet;
}

}  // namespace podsim
