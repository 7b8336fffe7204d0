#include "engine/packet/host/nics.h"

#include <algorithm>

#include "core/error.h"
#include "engine/packet/transport/pacing.h"

namespace podsim {

bool has_transport(const Fabric& fabric) {
  if (fabric.blueprint().domains() == 1 || !fabric.networks()[index_of(Tier::scale_out)]) return false;
  const ScaleOut& network = fabric.blueprint().hardware.scale_out.value();
  return network.flow_control() != FlowControl::credits || network.roce.dcqcn || network.roce.loss_rate > 0;
}

std::uint32_t queue_pairs_per_connection(const ScaleOut& network) {
  return network.sprays() || network.ultra_ethernet ? 1 : network.queue_pairs;
}

Nics::AnyTransport Nics::make_transport(const Fabric& fabric, const NetworkScale& scale,
                                        const std::vector<Connection>& connections, std::uint64_t seed) {
  if (has_transport(fabric) && fabric.blueprint().hardware.scale_out.value().ultra_ethernet)
    return UltraEthernetTransport(fabric, scale, connections, seed);
  return RoceTransport(fabric, scale, connections, seed);
}

Nics::Nics(const FabricTimeline& timeline, const NetworkScale& scale, std::uint64_t seed)
    : timeline_(timeline),
      qps_per_connection_(
          queue_pairs_per_connection(timeline.at(0).blueprint().hardware.scale_out.value_or(ScaleOut{}))),
      scheduler_(has_transport(timeline.at(0)) ? NicScheduler(timeline.at(0)) : NicScheduler()),
      transport_(make_transport(timeline.at(0), scale, connections_, seed)) {}

std::uint64_t Nics::bytes_for(const Fabric& fabric, std::uint64_t connections, std::uint64_t queue_pairs) {
  const ScaleOut network = fabric.blueprint().hardware.scale_out.value_or(ScaleOut{});
  const std::uint64_t of_transport = network.ultra_ethernet ? UltraEthernetTransport::bytes_per_queue_pair()
                                                            : RoceTransport::bytes_per_queue_pair(network.roce);
  return connections * (sizeof(Connection) + sizeof(ConnectionProgress)) +
         queue_pairs * (of_transport + sizeof(ConnectionId) + sizeof(Route) + NicScheduler::bytes_per_queue_pair);
}

void Nics::reserve(std::uint64_t connections, std::uint64_t queue_pairs) {
  connections_.reserve(connections);
  progress_.reserve(connections);
  connection_of_.reserve(queue_pairs);
  fixed_routes_.reserve(queue_pairs);
  scheduler_.reserve(queue_pairs);
  std::visit([&](auto& transport) { transport.reserve(queue_pairs); }, transport_);
}

/// A chip may have several scale-out links, or its route may begin with a relay in its domain.
Nics::ConnectionProgress Nics::find_exit(const Connection& connection) const {
  const Fabric& fabric = timeline_.at(0);
  ConnectionProgress progress{.link = fabric.link_at(connection.from, 0)};
  int exits = 0;
  for (const LinkId link : fabric.links_from(connection.from)) {
    if (fabric.kind_of(link).tier != Tier::scale_out) continue;
    progress.link = link;
    ++exits;
  }
  Packet probe{};
  progress.has_one_exit = exits == 1 &&
                          timeline_.route(Tier::scale_out, {connection.from, connection.to}, 0, probe) == 0 &&
                          timeline_.forward(connection.from, probe) == progress.link;
  return progress;
}

/// Under ECMP, all packets of a RoCE queue pair take one path, unless faults, planes or a relay's scale-up links divide
/// them. Finding that out does not pay for a few packets.
Route Nics::find_fixed_route(const Connection& connection, std::uint32_t qp) const {
  constexpr std::uint32_t least_packets = 4;
  const Fabric& fabric = timeline_.at(0);
  const Network& network = fabric.network(Tier::scale_out);
  const auto* roce = std::get_if<RoceTransport>(&transport_);
  if (roce == nullptr || connection.packets / connection.qps < least_packets || !fabric.is_static() ||
      !progress_[connection_of_[qp]].has_one_exit || network.fixed_paths() != connection.qps ||
      fabric.blueprint().has_planes_apart())
    return 0;
  const RouteRequest request = roce->next_route(qp, 0);
  bool is_relayed = false;
  follow_route(network, fabric, request,
               [&](LinkId link) { is_relayed |= fabric.kind_of(link).tier == Tier::scale_up; });
  if (is_relayed) return 0;
  Route route = network.route(fabric, request);
  network.forward(fabric, connection.from, route);
  return route;
}

ConnectionId Nics::connect(Connection connection, std::uint32_t rounds) {
  const std::uint64_t packets = std::uint64_t{connection.message.count} * rounds;
  connection.first_qp = static_cast<std::uint32_t>(connection_of_.size());
  connection.qps = static_cast<std::uint32_t>(std::min<std::uint64_t>(qps_per_connection_, packets));
  connection.packets = static_cast<std::uint32_t>(packets);
  const std::size_t qps = connection_of_.size() + connection.qps;
  if (qps > most_queue_pairs || packets >= NicScheduler::none) {
    throw InputError("past the packet engine's limits of 2^26 queue pairs and 2^32 packets in each; use --engine flow");
  }
  const ConnectionId id = connections();
  connections_.push_back(connection);
  progress_.push_back(find_exit(connection));
  connection_of_.resize(qps, id);
  scheduler_.resize(qps);
  std::visit([&](auto& transport) { transport.open(id); }, transport_);
  for (std::uint32_t qp = connection.first_qp; qp < qps; ++qp)
    fixed_routes_.push_back(find_fixed_route(connection, qp));
  return id;
}

/// Has a queue pair wait for its turn at `link`, and sees to it that the link is served.
[[gnu::always_inline]] inline void Nics::join(LinkId link, std::uint32_t qp, LinkId served, Picoseconds now,
                                              LocalEvents& scheduled) {
  if (scheduler_.append(link, qp) && link != served) scheduled.push_back({now, LocalEventKind::nic_ready, link});
}

/// Has a queue pair wait at the link of its next packet, if it has one and is not waiting already.
template <typename Transport>
[[gnu::always_inline]] inline void Nics::activate(Transport& transport, std::uint32_t qp, LinkId served,
                                                  Picoseconds now, LocalEvents& scheduled) {
  if (scheduler_.is_waiting(qp) || !transport.has_packet(qp)) return;
  const ConnectionProgress& progress = progress_[connection_of_[qp]];
  LinkId link = progress.link;
  if (!progress.has_one_exit) {
    const RouteRequest request = transport.next_route(qp, now);
    Packet probe{};
    if (timeline_.route(Tier::scale_out, request, now, probe) == now) link = timeline_.forward(request.from, probe);
  }
  join(link, qp, served, now, scheduled);
}

LinkId Nics::post(ConnectionId id, Picoseconds now, LocalEvents& scheduled) {
  const Connection& connection = connections_[id];
  ConnectionProgress& progress = progress_[id];
  progress.packets_to_make += connection.message.count;
  std::visit(
      [&](auto& transport) {
        transport.post(id, ++progress.rounds_posted * connection.message.count);
        for (std::uint32_t index = 0; index < connection.qps; ++index)
          activate(transport, connection.first_qp + index, progress.link, now, scheduled);
      },
      transport_);
  return progress.link;
}

/// Routes a queue pair's next packet past `link`. Returns false if the packet must wait for a route or needs another
/// link, and has the queue pair wait there.
template <typename Transport>
[[gnu::always_inline]] inline bool Nics::route_next(Transport& transport, std::uint32_t qp, LinkId link,
                                                    Picoseconds now, LocalEvents& scheduled, Packet& packet) {
  if (fixed_routes_[qp] != 0) {
    packet.scale_out = true;
    packet.route = fixed_routes_[qp];
    return true;
  }
  const RouteRequest request = transport.next_route(qp, now);
  if (const Picoseconds routed_at = timeline_.route(Tier::scale_out, request, now, packet); routed_at > now) {
    scheduler_.defer(link, qp, routed_at);
    return false;
  }
  const LinkId wanted = timeline_.forward(request.from, packet);
  if (wanted != link) join(wanted, qp, link, now, scheduled);
  return wanted == link;
}

/// Makes the packet of a queue pair whose turn has come. Returns false if it has none, must wait, or needs another
/// link.
template <typename Transport>
[[gnu::always_inline]] inline bool Nics::try_to_send(Transport& transport, std::uint32_t qp, LinkId link,
                                                     Picoseconds now, LocalEvents& scheduled, Sent& sent) {
  if (!transport.has_packet(qp)) return false;
  const Connection& connection = connections_[connection_of_[qp]];
  ConnectionProgress& progress = progress_[connection_of_[qp]];
  if (const Picoseconds allowed_at = std::max(transport.next_send(qp), progress.paced_until); allowed_at > now) {
    scheduler_.defer(link, qp, allowed_at);
    return false;
  }
  if (!route_next(transport, qp, link, now, scheduled, sent.packet)) return false;
  sent.retransmission = transport.make_packet(qp, now, scheduled, sent.packet);
  sent.endpoint = connection.sender;
  sent.last = !sent.retransmission && --progress.packets_to_make == 0;
  sent.rate_limited = connection.rate_limited;
  if (connection.rate.bytes_per_second > 0)
    progress.paced_until = next_paced_send(progress.paced_until, now, connection.rate.seconds_for({sent.packet.bytes}));
  activate(transport, qp, link, now, scheduled);
  return true;
}

[[gnu::flatten]] bool Nics::send(Chip chip, LinkId link, Picoseconds now, LocalEvents& scheduled, Sent& sent) {
  for (;;) {
    const std::uint32_t qp = scheduler_.take(chip, link, now);
    if (qp == NicScheduler::none) break;
    if (std::visit([&](auto& transport) { return try_to_send(transport, qp, link, now, scheduled, sent); }, transport_))
      return true;
  }
  scheduler_.schedule_wake(chip, link, now, scheduled);
  return false;
}

LinkId Nics::check_timer(std::uint32_t qp, Picoseconds now, LocalEvents& scheduled) {
  const LinkId link = progress_[connection_of_[qp]].link;
  std::visit(
      [&](auto& transport) {
        transport.check_timer(qp, now, scheduled);
        activate(transport, qp, link, now, scheduled);
      },
      transport_);
  return link;
}

/// A skip moves the packets in flight to later places in the message. There is room for one only if they all belong to
/// this message, and keep their size.
MessageProgress Nics::message_progress(std::uint32_t qp) const {
  const QueuePairCounts counts = std::visit([&](const auto& transport) { return transport.counts(qp); }, transport_);
  const Connection& connection = connection_of(qp);
  MessageProgress progress{
      .packets = counts.received, .message = round_of(qp) + 1, .is_under_way = counts.received < counts.posted};
  const auto place_of = [&](std::uint32_t psn) {
    return (std::int64_t{psn} + counts.skipped) * connection.qps + (qp - connection.first_qp) -
           std::int64_t{round_of(qp)} * connection.message.count;
  };
  if (progress.is_under_way && place_of(counts.acknowledged) >= 0) {
    progress.room = static_cast<std::uint32_t>(
        std::max<std::int64_t>(0, (connection.message.first_tail - place_of(counts.sent)) / connection.qps - 2));
  }
  return progress;
}

void Nics::skip_packets(std::uint32_t qp, std::uint32_t packets) {
  std::visit([&](auto& transport) { transport.skip(qp, packets); }, transport_);
  progress_[connection_of_[qp]].packets_to_make -= packets;
  connections_[connection_of_[qp]].packets -= packets;
}

[[gnu::flatten]] Received Nics::receive(const Packet& packet, LinkId ingress, Picoseconds now, LocalEvents& scheduled) {
  Received received;
  std::visit(
      [&](auto& transport) {
        transport.receive(packet, now, received);
        if (received.may_send) activate(transport, packet.receiver, ingress, now, scheduled);
      },
      transport_);
  // Replies that have no route until a link comes back are lost, and the sender's timer makes up for them.
  const auto has_route = [&](Reply& reply) {
    return timeline_.route(Tier::scale_out, reply.route, now, reply.packet) == now;
  };
  if (!std::ranges::all_of(received.replies, has_route)) received.replies.clear();
  return received;
}

}  // namespace podsim
