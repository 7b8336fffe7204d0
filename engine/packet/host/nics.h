// The chips' NICs. They carry the scale-out connections on the run's transport, RoCE or Ultra Ethernet: they give its
// queue pairs their turns, keep each connection to its rate, and route its packets. A queue pair that dead links have
// cut off waits until there is a route again. Each call touches the state of one chip only.
#pragma once

#include <cstdint>
#include <variant>
#include <vector>

#include "engine/packet/host/nic_scheduler.h"
#include "engine/packet/host/progress.h"
#include "engine/packet/link/fabric_timeline.h"
#include "engine/packet/transport/roce.h"
#include "engine/packet/transport/ultra_ethernet.h"

namespace podsim {

/// Whether a transport carries a fabric's scale-out traffic. A network with credits, no congestion control and no loss
/// needs none.
bool has_transport(const Fabric& fabric);

/// The most queue pairs that one connection has.
std::uint32_t queue_pairs_per_connection(const ScaleOut& network);

/// The NICs of all chips. Where a call names or returns a link, the caller serves that link next. For any other link
/// that gets work, a `nic_ready` event is added to `scheduled`.
class Nics {
 public:
  /// A data packet that a NIC has made. Its route is already advanced past the link that it leaves by.
  struct Sent {
    Packet packet{};
    EndpointId endpoint = 0;  // the sending endpoint
    bool retransmission = false;
    bool last = false;          // whether this is the first transmission of the last packet that was posted
    bool rate_limited = false;  // as in its Connection
  };

  static constexpr std::uint64_t most_queue_pairs = 1U << 26;

  /// The memory that so many connections and queue pairs take.
  static std::uint64_t bytes_for(const Fabric& fabric, std::uint64_t connections, std::uint64_t queue_pairs);

  Nics(const FabricTimeline& timeline, const NetworkScale& scale, std::uint64_t seed);
  Nics(const Nics&) = delete;
  Nics& operator=(const Nics&) = delete;

  /// Makes room at once, since growing to that size would take up to three times the memory.
  void reserve(std::uint64_t connections, std::uint64_t queue_pairs);

  /// Opens a connection for `rounds` messages. Throws an InputError past the limits on queue pairs and their packets.
  ConnectionId connect(Connection connection, std::uint32_t rounds);

  /// How many connections have been opened, which is also the id of the next.
  ConnectionId connections() const { return static_cast<ConnectionId>(connections_.size()); }

  /// Queues a connection's next message for sending.
  LinkId post(ConnectionId id, Picoseconds now, LocalEvents& scheduled);

  /// Makes the chip's next packet for `link` in `sent`. Returns false if it has none to send yet.
  bool send(Chip chip, LinkId link, Picoseconds now, LocalEvents& scheduled, Sent& sent);

  /// Whether any queue pair waits for this link of a chip, even if a rate or a dead link holds it back.
  bool has_work(LinkId link) const { return scheduler_.has_work(link); }

  /// Stops the NIC from sending data before `time`.
  void hold_until(Chip chip, Picoseconds time) { scheduler_.hold_until(chip, time); }

  /// Handles a packet at its destination, and routes the replies. The caller serves `ingress` if Received::may_send.
  Received receive(const Packet& packet, LinkId ingress, Picoseconds now, LocalEvents& scheduled);

  /// Starts to load the state that `receive` will need for an ACK.
  [[gnu::always_inline]] void prefetch(const Packet& ack) const {
    if (const auto* transport = std::get_if<UltraEthernetTransport>(&transport_)) transport->prefetch(ack);
  }

  /// Handles a `retransmit_timeout` event.
  LinkId check_timer(std::uint32_t qp, Picoseconds now, LocalEvents& scheduled);

  // The members below serve fast-forwarding, and are called only between windows.

  std::uint32_t queue_pairs() const { return static_cast<std::uint32_t>(connection_of_.size()); }
  const Connection& connection_of(std::uint32_t qp) const { return connections_[connection_of_[qp]]; }

  /// The round of the message that was posted last to the queue pair's connection.
  std::uint32_t round_of(std::uint32_t qp) const { return progress_[connection_of_[qp]].rounds_posted - 1; }

  MessageProgress message_progress(std::uint32_t qp) const;

  /// Takes packets out of the queue pair's current message, at most MessageProgress::room.
  void skip_packets(std::uint32_t qp, std::uint32_t packets);

  /// Takes messages that have not been posted out of a connection.
  void skip_rounds(ConnectionId id, std::uint32_t rounds) {
    connections_[id].packets -= rounds * connections_[id].message.count;
  }

  /// Allows for a skip of `length` in the times of faults that the transport knows.
  void skip_time(Picoseconds now, Picoseconds length) {
    if (auto* roce = std::get_if<RoceTransport>(&transport_)) roce->skip_time(now, length);
  }

 private:
  using AnyTransport = std::variant<RoceTransport, UltraEthernetTransport>;

  /// How far the sender of a connection has come, over all its queue pairs.
  struct ConnectionProgress {
    LinkId link = 0;            // the chip's last scale-out link
    bool has_one_exit = false;  // whether every packet leaves by `link`, unless faults change its route
    std::uint32_t rounds_posted = 0;
    std::uint32_t packets_to_make = 0;  // packets that are posted and have never been sent
    Picoseconds paced_until = 0;        // before this, the connection's rate allows no packet
  };

  static AnyTransport make_transport(const Fabric& fabric, const NetworkScale& scale,
                                     const std::vector<Connection>& connections, std::uint64_t seed);
  ConnectionProgress find_exit(const Connection& connection) const;
  Route find_fixed_route(const Connection& connection, std::uint32_t qp) const;
  void join(LinkId link, std::uint32_t qp, LinkId served, Picoseconds now, LocalEvents& scheduled);

  template <typename Transport>
  void activate(Transport& transport, std::uint32_t qp, LinkId served, Picoseconds now, LocalEvents& scheduled);

  template <typename Transport>
  bool route_next(Transport& transport, std::uint32_t qp, LinkId link, Picoseconds now, LocalEvents& scheduled,
                  Packet& packet);

  template <typename Transport>
  bool try_to_send(Transport& transport, std::uint32_t qp, LinkId link, Picoseconds now, LocalEvents& scheduled,
                   Sent& sent);

  const FabricTimeline& timeline_;
  std::uint32_t qps_per_connection_;
  std::vector<Connection> connections_;
  std::vector<ConnectionProgress> progress_;  // by connection
  std::vector<ConnectionId> connection_of_;   // by queue pair

  /// By queue pair, the route of all its packets, advanced past ConnectionProgress::link. It is 0 if each packet is
  /// routed anew.
  std::vector<Route> fixed_routes_;

  NicScheduler scheduler_;
  AnyTransport transport_;
};

}  // namespace podsim
