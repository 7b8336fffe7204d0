#include "engine/packet/transport/ultra_ethernet.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "engine/packet/link/output_queues.h"

namespace podsim {
namespace {

constexpr std::uint32_t bytes_per_ack = 16 << 10;

const UltraEthernet& ultra_ethernet_of(const Fabric& fabric) {
  return fabric.blueprint().hardware.scale_out.value().ultra_ethernet.value();
}

/// Enough packets to go on at full rate while one of them is lost twice.
std::uint32_t span_for(const NsccParameters& rules, Picoseconds timeout) {
  const double packets = 2 * (static_cast<double>(timeout) + rules.round_trip) * rules.rate / rules.packet;
  return std::bit_ceil(static_cast<std::uint32_t>(std::clamp(packets, 64.0, 0x1p30)));
}

/// The time between packets of this size at which those for one ACK take half the timeout.
Picoseconds sparse_gap_for(std::uint32_t payload, Picoseconds timeout) {
  return timeout / (2 * static_cast<Picoseconds>(ceil_div(bytes_per_ack, payload)));
}

}  // namespace

UltraEthernetTransport::UltraEthernetTransport(const Fabric& fabric, const NetworkScale& scale,
                                               const std::vector<Connection>& connections, std::uint64_t seed)
    : connections_(connections),
      seed_(seed),
      header_(fabric.cable(Tier::scale_out).header.count),
      uses_reps_(fabric.blueprint().hardware.scale_out.value().balancing == Balancing::reps),
      rules_(scale, fabric.cable(Tier::scale_out), ultra_ethernet_of(fabric).trimming),
      // The timeout is 15 us and six full queues.
      timeout_(15'000'000 + 6 * scale.round_trip * queue_round_trips(ultra_ethernet_of(fabric))),
      span_(span_for(rules_, timeout_)),
      full_payload_(static_cast<std::uint32_t>(fabric.cable(Tier::scale_out).packet.count)),
      full_sparse_gap_(sparse_gap_for(full_payload_, timeout_)) {}

std::uint64_t UltraEthernetTransport::bytes_per_queue_pair() {
  return sizeof(Sender) + sizeof(Receiver) + sizeof(std::vector<std::uint32_t>);
}

void UltraEthernetTransport::reserve(std::uint64_t queue_pairs) {
  senders_.reserve(queue_pairs);
  receivers_.reserve(queue_pairs);
  arrivals_.reserve(queue_pairs);
}

void UltraEthernetTransport::open(ConnectionId /*id*/) {
  senders_.emplace_back(rules_);
  receivers_.emplace_back();
  arrivals_.emplace_back();
}

inline std::uint32_t UltraEthernetTransport::index_in_message(std::uint32_t qp, std::uint32_t psn) const {
  const std::uint32_t place = psn + senders_[qp].skipped;
  const std::uint32_t count = connections_[qp].message.count;
  return place < count ? place : place % count;
}

std::uint32_t UltraEthernetTransport::payload_of(std::uint32_t qp, std::uint32_t psn) const {
  return connections_[qp].message.payload(index_in_message(qp, psn));
}

QueuePairCounts UltraEthernetTransport::counts(std::uint32_t qp) const {
  const Sender& sender = senders_[qp];
  return {sender.posted_psn, sender.sent.end(), receivers_[qp].arrived, sender.sent.first(), sender.skipped};
}

void UltraEthernetTransport::skip(std::uint32_t qp, std::uint32_t packets) {
  senders_[qp].posted_psn -= packets;
  receivers_[qp].skipped = senders_[qp].skipped += packets;
}

bool UltraEthernetTransport::has_packet(std::uint32_t qp) const {
  const Sender& sender = senders_[qp];
  const std::uint32_t psn = sender.next_psn();
  return psn < sender.posted_psn && psn - sender.sent.first() < span_ &&
         static_cast<double>(sender.in_flight + wire_bytes(qp, psn)) <= sender.window.bytes();
}

/// Networks rotate through their paths by RouteRequest::entropy, so a hash there picks a path as hashing switches do.
RouteRequest UltraEthernetTransport::route_of(Chip from, Chip to, std::uint32_t qp, std::uint32_t psn,
                                              std::uint8_t entropy) const {
  return {from, to, psn, hash(seed_, std::uint64_t{qp} << 8 | entropy) >> 32, seed_};
}

RouteRequest UltraEthernetTransport::next_route(std::uint32_t qp, Picoseconds now) {
  Sender& sender = senders_[qp];
  if (!sender.entropy) {
    const std::uint64_t seed = hash(~seed_, qp);
    sender.entropy = uses_reps_ ? sender.reps.next(static_cast<std::uint8_t>(hash(seed, sender.transmissions)), now)
                                : oblivious_entropy(seed, sender.transmissions);
  }
  RouteRequest request = route_of(connections_[qp].from, connections_[qp].to, qp, sender.next_psn(), *sender.entropy);
  request.plane_turn = std::uint64_t{sender.transmissions} + qp + 1;
  return request;
}

bool UltraEthernetTransport::make_packet(std::uint32_t qp, Picoseconds now, LocalEvents& scheduled, Packet& packet) {
  Sender& sender = senders_[qp];
  const Connection& connection = connections_[qp];
  packet.receiver = qp;
  packet.psn = sender.next_psn();
  const std::uint32_t index = index_in_message(qp, packet.psn);
  packet.bytes = connection.message.payload(index);
  packet.entropy = std::exchange(sender.entropy, std::nullopt).value();
  packet.resent = !sender.lost.empty();
  if (packet.resent) {
    SentPacket& sent = sender.sent[packet.psn];
    sent = {now, sent.transmissions + 1, Fate::in_flight};
    sender.forget_answered();
  } else {
    if (packet.psn == 0) arrivals_[qp].resize(std::min(span_, connection.packets));
    sender.sent.extend();
    sender.sent[packet.psn] = {now, 1, Fate::in_flight};
    __builtin_prefetch(&sender.sent[packet.psn + 4]);  // the next cache line
  }
  sender.in_flight += packet.bytes + header_;
  ++sender.transmissions;

  // A connection that sends rarely would time out before the receiver had enough bytes for an ACK.
  const Picoseconds sparse_gap =
      packet.bytes == full_payload_ ? full_sparse_gap_ : sparse_gap_for(packet.bytes, timeout_);
  const bool is_sparse = now - std::exchange(sender.last_sent_at, now) > sparse_gap;
  packet.ack_request = packet.resent || is_sparse || packet.psn == 0 || index + 1 == connection.message.count ||
                       static_cast<double>(sender.in_flight) + rules_.packet > sender.window.bytes();
  if (!std::exchange(sender.timer_set, true))
    scheduled.push_back({now + timeout_, LocalEventKind::retransmit_timeout, qp});
  return packet.resent;
}

/// Removes from the front of both rings the packets that need no more from them.
void UltraEthernetTransport::Sender::forget_answered() {
  while (!sent.empty() && sent[sent.first()].fate == Fate::acknowledged) sent.drop_first();
  while (!lost.empty() && (lost.front() < sent.first() || sent[lost.front()].fate != Fate::lost)) lost.pop_front();
}

/// Queues a packet that was in flight to be sent again.
void UltraEthernetTransport::give_up_on(std::uint32_t qp, std::uint32_t psn) {
  Sender& sender = senders_[qp];
  sender.sent[psn].fate = Fate::lost;
  sender.in_flight -= wire_bytes(qp, psn);
  if (sender.lost.full()) sender.lost.set_capacity(2 * sender.lost.capacity() + 2);
  sender.lost.push_back(psn);
}

void UltraEthernetTransport::check_timer(std::uint32_t qp, Picoseconds now, LocalEvents& scheduled) {
  Sender& sender = senders_[qp];
  Picoseconds next = never;
  for (std::uint32_t psn = sender.sent.first(); psn != sender.sent.end(); ++psn) {
    if (sender.sent[psn].fate != Fate::in_flight) continue;
    if (const Picoseconds deadline = sender.sent[psn].sent_at + timeout_; deadline > now) {
      next = std::min(next, deadline);
      continue;
    }
    give_up_on(qp, psn);
    sender.window.on_timeout(rules_, static_cast<double>(wire_bytes(qp, psn)));
    sender.reps.on_timeout(now);
  }
  sender.timer_set = next != never;
  if (sender.timer_set) scheduled.push_back({next, LocalEventKind::retransmit_timeout, qp});
}

void UltraEthernetTransport::receive(const Packet& packet, Picoseconds now, Received& received) {
  received.connection = &connections_[packet.receiver];
  if (packet.kind == PacketKind::data) {
    receive_data(packet, received);
  } else if (packet.kind == PacketKind::trimmed) {
    answer(packet, PacketKind::nak, received);
  } else {
    packet.kind == PacketKind::ack ? receive_ack(packet, now, received) : receive_nak(packet, now);
    received.may_send = has_packet(packet.receiver);
  }
}

void UltraEthernetTransport::receive_data(const Packet& packet, Received& received) {
  Receiver& receiver = receivers_[packet.receiver];
  if (receiver.seen.empty()) receiver.seen.resize(received.connection->packets);
  receiver.end_psn = std::max(receiver.end_psn, packet.psn + 1);
  const bool is_new = !receiver.seen[packet.psn];
  if (is_new) {
    receiver.seen[packet.psn] = true;
    arrivals_[packet.receiver][receiver.arrived++ & (span_ - 1)] = packet.psn;
    receiver.unacknowledged_bytes += packet.bytes;
    const std::uint32_t place = packet.psn + receiver.skipped;
    const std::uint32_t count = received.connection->message.count;
    received.round = place < count ? 0 : place / count;
    received.bytes = packet.bytes;
  }
  // A request is answered at once, and again when the packets that it overtook have all arrived.
  const bool has_gaps = receiver.arrived < receiver.end_psn;
  const bool is_due = !is_new || packet.ack_request || packet.ecn_ce || (receiver.owes_ack && !has_gaps) ||
                      receiver.unacknowledged_bytes >= bytes_per_ack;
  receiver.owes_ack = has_gaps && (receiver.owes_ack || packet.ack_request);
  if (!is_due) return;
  receiver.unacknowledged_bytes = 0;
  answer(packet, PacketKind::ack, received);
}

/// Turns a packet into the ACK or NAK that echoes it.
void UltraEthernetTransport::answer(Packet packet, PacketKind kind, Received& received) const {
  const Connection& connection = *received.connection;
  packet.kind = kind;
  packet.bytes = receivers_[packet.receiver].arrived;
  packet.vc = 0;
  received.replies.push_back(
      {packet, route_of(connection.to, connection.from, packet.receiver, packet.psn, packet.entropy)});
}

void UltraEthernetTransport::receive_ack(const Packet& packet, Picoseconds now, Received& received) {
  const std::uint32_t qp = packet.receiver;
  Sender& sender = senders_[qp];
  NsccWindow::Ack ack{.marked = packet.ecn_ce};
  if (const SentPacket* sent = sender.find(packet.psn);
      sent != nullptr && sent->transmissions == (packet.resent ? 2 : 1))
    ack.round_trip = static_cast<double>(now - sent->sent_at);
  received.acknowledged = sender.acknowledged < packet.bytes;
  for (; sender.acknowledged < packet.bytes; ++sender.acknowledged) {
    const std::uint32_t psn = arrivals_[qp][sender.acknowledged & (span_ - 1)];
    const std::uint64_t bytes = wire_bytes(qp, psn);
    if (std::exchange(sender.sent[psn].fate, Fate::acknowledged) == Fate::in_flight) sender.in_flight -= bytes;
    ack.bytes += static_cast<double>(bytes);
  }
  sender.forget_answered();
  sender.window.on_ack(rules_, ack, static_cast<double>(sender.in_flight), now);
  if (!packet.ecn_ce) sender.reps.recycle(packet.entropy);
  if (sender.acknowledged < connections_[qp].packets) return;
  arrivals_[qp] = std::vector<std::uint32_t>();
  sender.sent.release();
  sender.lost.set_capacity(0);
}

void UltraEthernetTransport::receive_nak(const Packet& packet, Picoseconds now) {
  const std::uint32_t qp = packet.receiver;
  Sender& sender = senders_[qp];
  const SentPacket* sent = sender.find(packet.psn);
  if (sent == nullptr || sent->fate != Fate::in_flight || (sent->transmissions > 1) != packet.resent) return;
  give_up_on(qp, packet.psn);
  sender.window.on_nak(rules_, static_cast<double>(wire_bytes(qp, packet.psn)), static_cast<double>(sender.in_flight),
                       now);
  if (packet.trimmed_at_last_hop) sender.reps.recycle(packet.entropy);
}

}  // namespace podsim
