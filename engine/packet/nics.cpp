#include "engine/packet/nics.h"

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "core/hash.h"
#include "engine/packet/switch_buffers.h"

namespace podsim {
namespace {

constexpr std::size_t most_queue_pairs = 1U << 26;

/// A link that dies loses packets or puts them out of order, and one that speeds up can overrun a headroom.
bool can_lose(const Fabric& before, const Fabric& after) {
  for (LinkId link = 0; link < before.links().size(); ++link) {
    const bool dies = after.capacity(link) == 0 && before.capacity(link) > 0;
    if ((dies || after.capacity(link) > before.capacity(link)) && before.kind_of(link).tier == Tier::scale_out)
      return true;
  }
  return false;
}

/// No timer runs out before this, so that a long pause costs nothing while the network is lossless.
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

Nics::Nics(const Timeline& timeline, std::uint64_t seed)
    : timeline_(timeline),
      seed_(seed),
      network_(timeline.at(0).blueprint().hardware.scale_out.value_or(ScaleOut{})),
      first_loss_(first_possible_loss(timeline.at(0), network_.roce)),
      nics_(has_transport(timeline.at(0)) ? timeline.at(0).chips() : 0) {}

ConnectionId Nics::connect(Connection connection, std::uint32_t rounds) {
  const std::uint64_t packets = std::uint64_t{connection.message.count} * rounds;
  connection.first_pair = static_cast<std::uint32_t>(senders_.size());
  connection.pairs =
      static_cast<std::uint32_t>(std::min<std::uint64_t>(network_.spray ? 1 : network_.queue_pairs, packets));
  const std::size_t pairs = senders_.size() + connection.pairs;
  if (pairs > most_queue_pairs || packets >= none) {
    throw InputError("past the packet engine's limits of 2^26 queue pairs and 2^32 packets in each; use --engine flow");
  }
  senders_.resize(pairs, {connections()});
  receivers_.resize(pairs, {connections()});
  if (network_.roce.dcqcn) {
    rates_.resize(pairs, DcqcnSender(network_.cable.bandwidth * (network_.cable.efficiency * network_.planes)));
    quiet_until_.resize(pairs);
  }
  if (network_.spray && first_loss_ != never) held_.resize(pairs);
  progress_.emplace_back();
  connections_.push_back(connection);
  return connections() - 1;
}

inline Nics::Place Nics::place_of(const Connection& connection, std::uint32_t pair, std::uint32_t number) const {
  const std::uint32_t sequence = number * connection.pairs + (pair - connection.first_pair);
  const std::uint32_t round = sequence < connection.message.count ? 0 : sequence / connection.message.count;
  const std::uint32_t packet = sequence - round * connection.message.count;
  const bool ends_message = connection.message.count - packet <= connection.pairs;
  return {sequence, round, packet, ends_message, ends_message || (number + 1) % network_.roce.ack_interval == 0};
}

void Nics::append(Nic& nic, std::uint32_t pair) {
  senders_[pair].behind = none;
  (nic.first == none ? nic.first : senders_[nic.last].behind) = pair;
  nic.last = pair;
}

void Nics::wake(std::uint32_t pair) {
  Sender& sender = senders_[pair];
  if (sender.next < sender.posted && !std::exchange(sender.in_turn, true))
    append(nics_[connections_[sender.connection].from], pair);
}

void Nics::post(ConnectionId id) {
  const Connection& connection = connections_[id];
  const std::uint32_t packets = ++progress_[id].rounds_posted * connection.message.count;
  progress_[id].packets_to_make += connection.message.count;
  for (std::uint32_t index = 0; index < std::min(connection.pairs, packets); ++index) {
    senders_[connection.first_pair + index].posted = ceil_div(packets - index, connection.pairs);
    wake(connection.first_pair + index);
  }
}

/// The queue pair whose turn it is, taken out of the line.
std::uint32_t Nics::take_turn(Nic& nic, Picoseconds now) {
  for (; !nic.paced.empty() && nic.paced.top().first <= now; nic.paced.pop()) append(nic, nic.paced.top().second);
  while (nic.first != none) {
    const std::uint32_t pair = std::exchange(nic.first, senders_[nic.first].behind);
    if (senders_[pair].next == senders_[pair].posted) {
      senders_[pair].in_turn = false;
    } else if (!rates_.empty() && rates_[pair].next_send() > now) {
      nic.paced.emplace(rates_[pair].next_send(), pair);
    } else {
      return pair;
    }
  }
  return none;
}

bool Nics::send(Chip chip, LinkId link, Picoseconds now, Reminders& reminders, Sent& sent) {
  Nic& nic = nics_[chip];
  if (const std::uint32_t pair = now < nic.held_until ? none : take_turn(nic, now); pair != none) {
    make_packet(pair, now, reminders, sent);
    senders_[pair].in_turn = senders_[pair].next < senders_[pair].posted;
    if (senders_[pair].in_turn) append(nic, pair);
    return true;
  }
  if (!has_work(chip)) return false;
  const Picoseconds when = now < nic.held_until ? nic.held_until : nic.paced.top().first;
  if (nic.reminded_at <= now || when < nic.reminded_at) reminders.push_back({nic.reminded_at = when, News::pace, link});
  return false;
}

inline void Nics::make_packet(std::uint32_t pair, Picoseconds now, Reminders& reminders, Sent& sent) {
  Sender& sender = senders_[pair];
  const Connection& connection = connections_[sender.connection];
  const Place place = place_of(connection, pair, sender.next);
  sent = {{pair, sender.next, connection.message.payload(place.packet)},
          connection.sender,
          sender.next < sender.made,
          false,
          connection.metered};
  timeline_.route(Tier::scale_out,
                  {connection.from, connection.to, place.sequence, place.sequence + connection.stagger, seed_}, now,
                  sent.packet);
  sender.made = std::max(sender.made, ++sender.next);
  sent.last = !sent.again && --progress_[sender.connection].packets_to_make == 0;
  if (!rates_.empty()) rates_[pair].send(*network_.roce.dcqcn, now, sent.packet.bytes + network_.cable.header.count);
  if (first_loss_ == never || !place.asks) return;

  sender.asked = sender.next;
  if (sender.deadline == 0) {
    // Senders that retry in step would lose the same packets each time, so a retry waits up to a quarter longer.
    const Picoseconds timeout = network_.roce.retransmit_timeout.picoseconds;
    const auto jitter =
        static_cast<Picoseconds>(hash(hash(seed_, pair), static_cast<std::uint64_t>(now)) >> 1) % (timeout / 4);
    sender.deadline = now + timeout + (sender.timed_out ? jitter : 0);
  }
  if (!std::exchange(sender.timer_set, true)) reminders.push_back({sender.deadline, News::timeout, pair});
}

void Nics::go_back(std::uint32_t pair) {
  Sender& sender = senders_[pair];
  sender.next = sender.asked = sender.acknowledged;
  sender.deadline = 0;
  wake(pair);
}

void Nics::check_timer(std::uint32_t pair, Picoseconds now, Reminders& reminders) {
  Sender& sender = senders_[pair];
  if (sender.deadline != 0) sender.deadline = std::max(sender.deadline, first_loss_);
  sender.timer_set = sender.deadline > now;
  if (sender.timer_set) {
    reminders.push_back({sender.deadline, News::timeout, pair});
  } else if (sender.deadline != 0) {
    sender.timed_out = true;
    go_back(pair);
  }
}

Nics::Heard Nics::receive(const Packet& packet, Picoseconds now) {
  Heard heard;
  if (packet.kind == PacketKind::data) {
    hear_data(packet, now, heard);
  } else {
    hear_reply(packet, now, heard);
  }
  return heard;
}

void Nics::hear_reply(const Packet& packet, Picoseconds now, Heard& heard) {
  Sender& sender = senders_[packet.receiver];
  heard.connection = &connections_[sender.connection];
  if (packet.kind == PacketKind::notification) {
    rates_[packet.receiver].notify(*network_.roce.dcqcn, now);
    return;
  }
  heard.acknowledged = packet.number > sender.acknowledged;
  if (heard.acknowledged) {
    sender.acknowledged = packet.number;
    sender.timed_out = false;
    sender.next = std::max(sender.next, packet.number);
    sender.deadline = packet.number < sender.asked ? now + network_.roce.retransmit_timeout.picoseconds : 0;
  }
  if (packet.kind == PacketKind::nak && packet.number == sender.acknowledged) go_back(packet.receiver);
}

/// Returns whether to acknowledge.
bool Nics::take_in_any_order(const Packet& packet, const Connection& connection, Heard& heard) {
  const std::uint32_t pair = packet.receiver;
  std::uint32_t& expected = receivers_[pair].expected;
  const Place place = place_of(connection, pair, packet.number);
  heard.round = place.round;
  if (held_.empty()) {  // nothing comes twice, so a count is enough
    heard.bytes = packet.bytes;
    return place_of(connection, pair, expected++).asks;
  }
  std::vector<bool>& held = held_[pair];
  if (held.size() <= packet.number) held.resize(packet.number + 1);
  if (held[packet.number]) return place.asks || packet.number < expected;
  held[packet.number] = true;
  heard.bytes = packet.bytes;
  bool asked = false;
  for (; expected < held.size() && held[expected]; ++expected) asked |= place_of(connection, pair, expected).asks;
  return asked;
}

void Nics::hear_data(const Packet& packet, Picoseconds now, Heard& heard) {
  const std::uint32_t pair = packet.receiver;
  Receiver& receiver = receivers_[pair];
  const Connection& connection = *(heard.connection = &connections_[receiver.connection]);
  if (packet.marked && quiet_until_[pair] <= now) {
    quiet_until_[pair] = now + network_.roce.dcqcn->notify_interval.picoseconds;
    heard.replies.push_back(reply(PacketKind::notification, pair, now));
  }
  if (network_.spray) {
    if (take_in_any_order(packet, connection, heard)) heard.replies.push_back(reply(PacketKind::ack, pair, now));
    return;
  }
  if (packet.number > receiver.expected) {
    if (!std::exchange(receiver.has_complained, true)) heard.replies.push_back(reply(PacketKind::nak, pair, now));
    return;
  }
  const Place place = place_of(connection, pair, packet.number);
  const bool is_new = packet.number == receiver.expected;
  if (is_new) {
    heard.round = place.round;
    receiver.bytes += packet.bytes;
    if (place.ends_message) heard.bytes = std::exchange(receiver.bytes, 0);
    ++receiver.expected;
    receiver.has_complained = false;
  }
  if (place.asks || !is_new) heard.replies.push_back(reply(PacketKind::ack, pair, now));
}

Packet Nics::reply(PacketKind kind, std::uint32_t pair, Picoseconds now) const {
  const Receiver& receiver = receivers_[pair];
  const Connection& connection = connections_[receiver.connection];
  Packet packet{.receiver = pair, .number = receiver.expected, .kind = kind};
  const std::uint64_t entropy = receiver.expected / network_.roce.ack_interval + connection.stagger;
  timeline_.route(Tier::scale_out, {connection.to, connection.from, pair - connection.first_pair, entropy, seed_}, now,
                  packet);
  return packet;
}

}  // namespace podsim
