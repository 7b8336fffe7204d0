// The RoCE transport: queue pairs (QPs) with packet sequence numbers (PSNs), ACKs, NAKs, go-back-N and DCQCN's CNPs.
//
// A connection spreads its packets over its queue pairs round-robin, and a NIC serves its queue pairs round-robin.
// Under ECMP a receiver accepts packets only in order, and sends one NAK for a missing PSN. Under spraying it accepts
// them in any order, so only the timeout reveals a loss. Each call touches the state of one chip only.
#pragma once

#include <cstdint>
#include <limits>
#include <queue>
#include <vector>

#include <boost/container/static_vector.hpp>

#include "engine/packet/link/fabric_timeline.h"
#include "engine/packet/transport/dcqcn.h"
#include "engine/packet/transport/segmentation.h"

namespace podsim {

/// The index of a connection, in the order of the calls to Nics::connect.
using ConnectionId = std::uint32_t;

/// A one-way flow of equal messages, one for each round, from one endpoint to another.
struct Connection {
  Chip from = 0;
  Chip to = 0;
  EndpointId sender = 0;
  EndpointId receiver = 0;
  Segmentation message;              // the packets of each message
  std::uint32_t entropy_offset = 0;  // added to RouteRequest::entropy, to start connections on different paths
  bool rate_limited = false;         // whether the sending chip's send rate (Costs::send_rate) applies
  Bandwidth rate;                    // the most that the connection may send; zero for no limit
  std::uint32_t first_qp = 0;        // the first of its consecutive queue pairs; set by Nics::connect
  std::uint32_t qps = 0;             // how many queue pairs it has; set by Nics::connect
};

/// Whether the RoCE transport carries a fabric's scale-out traffic. A network with credits, no congestion control and
/// no loss needs no transport.
bool has_transport(const Fabric& fabric);

/// The NICs of all chips, with both ends of every queue pair.
class Nics {
 public:
  /// A data packet that a NIC has made.
  struct Sent {
    Packet packet;
    EndpointId endpoint = 0;  // the sending endpoint
    bool retransmission = false;
    bool last = false;          // whether this is the first transmission of the last packet that was posted
    bool rate_limited = false;  // as in its Connection
  };

  /// The effects of a packet that has reached a NIC.
  struct Received {
    const Connection* connection = nullptr;
    std::uint32_t round = 0;
    std::uint64_t bytes = 0;    // payload to hand to the receiving endpoint, as part of `round`
    bool acknowledged = false;  // whether the packet acknowledges data for the first time

    /// To send back: a CNP, an ACK or a NAK, or a CNP and one of the others.
    boost::container::static_vector<Packet, 2> replies;
  };

  static constexpr std::uint64_t most_queue_pairs = 1U << 26;

  /// The memory that so many connections and queue pairs take.
  static std::uint64_t bytes_for(const Fabric& fabric, std::uint64_t connections, std::uint64_t queue_pairs);

  Nics(const FabricTimeline& timeline, std::uint64_t seed);

  /// Makes room at once, since growing to that size would take up to three times the memory.
  void reserve(std::uint64_t connections, std::uint64_t queue_pairs);

  /// Opens a connection for `rounds` messages. Throws an InputError past the limits on queue pairs and their packets.
  ConnectionId connect(Connection connection, std::uint32_t rounds);

  /// How many connections have been opened, which is also the id of the next.
  ConnectionId connections() const { return static_cast<ConnectionId>(connections_.size()); }

  /// Queues a connection's next message for sending.
  void post(ConnectionId id);

  /// Makes the NIC's next packet in `sent`. Returns false if it has none to send yet. If a rate limit is the reason,
  /// schedules a `nic_ready` event for `link`.
  bool send(Chip chip, LinkId link, Picoseconds now, LocalEvents& scheduled, Sent& sent);

  /// Whether any queue pair of the NIC is active, even if pacing holds it back.
  bool has_work(Chip chip) const { return nics_[chip].first != none || !nics_[chip].paced.empty(); }

  /// Stops the NIC from sending data before `time`.
  void hold_until(Chip chip, Picoseconds time) { nics_[chip].held_until = time; }

  /// Handles a data packet, ACK, NAK or CNP at its destination.
  Received receive(const Packet& packet, Picoseconds now);

  /// Handles a `retransmit_timeout` event: goes back N if the deadline has passed, or schedules the event again.
  void check_timer(std::uint32_t qp, Picoseconds now, LocalEvents& scheduled);

 private:
  static constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();

  /// The sending end of a queue pair. PSNs count from 0 and do not wrap.
  struct SenderQp {
    ConnectionId connection = 0;
    std::uint32_t next_active = none;   // the next queue pair in the NIC's round-robin list
    std::uint32_t posted_psn = 0;       // one past the last packet that has been posted
    std::uint32_t next_psn = 0;         // the packet to send next; go-back-N rewinds it
    std::uint32_t sent_psn = 0;         // one past the highest packet ever sent
    std::uint32_t ack_request_psn = 0;  // one past the last packet that asked for an ACK
    std::uint32_t acked_psn = 0;        // the first packet that is not acknowledged
    bool active = false;                // whether it is in the NIC's round-robin list or among its paced queue pairs
    bool timer_set = false;             // whether a `retransmit_timeout` event is pending
    bool timed_out = false;             // whether the timer has expired since new data was last acknowledged
    Picoseconds deadline = 0;           // when the retransmission timer expires; 0 if it is not running
  };

  /// The receiving end of a queue pair.
  struct ReceiverQp {
    ConnectionId connection = 0;
    std::uint32_t expected_psn = 0;  // the first missing PSN; under lossless spraying, the count of packets received
    bool nak_sent = false;           // whether a NAK has been sent for `expected_psn`
    std::uint64_t bytes = 0;         // payload received in order, and held until its message ends
  };

  /// How far the sender of a connection has come, over all its queue pairs.
  struct ConnectionProgress {
    std::uint32_t rounds_posted = 0;
    std::uint32_t packets_to_make = 0;  // packets that are posted and have never been sent
    Picoseconds paced_until = 0;        // before this, the connection's rate allows no packet
  };

  /// The time at which DCQCN lets a queue pair send again, and that queue pair.
  using PacedQp = std::pair<Picoseconds, std::uint32_t>;

  /// One NIC's scheduler.
  struct alignas(64) Nic {
    std::uint32_t first = none;  // the head of the round-robin list of queue pairs
    std::uint32_t last = none;   // the tail of that list
    Picoseconds held_until = 0;  // the time before which the chip's send rate allows no data
    Picoseconds wake_at = 0;     // the time of the `nic_ready` event that was scheduled last
    std::priority_queue<PacedQp, std::vector<PacedQp>, std::greater<>>
        paced;  // held back by DCQCN or by their connection's rate, earliest first
  };

  /// Where a queue pair's packet falls in its connection.
  struct PacketPosition {
    std::uint64_t sequence;  // its index among all packets of the connection
    std::uint32_t round;
    std::uint32_t packet;  // its index in the round's message
    bool ends_message;     // whether it is the message's last packet on this queue pair
    bool ack_request;      // whether it asks for an ACK
  };

  PacketPosition position_of(const Connection& connection, std::uint32_t qp, std::uint32_t psn) const;
  void append(Nic& nic, std::uint32_t qp);
  void activate(std::uint32_t qp);
  Picoseconds next_send_of(std::uint32_t qp) const;
  std::uint32_t next_qp(Nic& nic, Picoseconds now);
  void make_packet(std::uint32_t qp, Picoseconds now, LocalEvents& scheduled, Sent& sent);
  void go_back_n(std::uint32_t qp);
  void receive_reply(const Packet& packet, Picoseconds now, Received& received);
  void receive_data(const Packet& packet, Picoseconds now, Received& received);
  bool receive_in_any_order(const Packet& packet, const Connection& connection, Received& received);
  Packet reply(PacketKind kind, std::uint32_t qp, Picoseconds now) const;

  const FabricTimeline& timeline_;
  std::uint64_t seed_;
  ScaleOut network_;
  Picoseconds first_loss_;  // the earliest time at which a packet can be lost; `never` on a lossless network
  bool has_rates_ = false;  // whether any connection has a rate of its own
  std::vector<Connection> connections_;
  std::vector<ConnectionProgress> progress_;  // by connection
  std::vector<Nic> nics_;                     // by chip

  // These are indexed by queue pair.
  std::vector<SenderQp> senders_;
  std::vector<ReceiverQp> receivers_;
  std::vector<DcqcnSender> dcqcn_;                // empty without DCQCN
  std::vector<Picoseconds> next_cnp_at_;          // the earliest time for another CNP; empty without DCQCN
  std::vector<std::vector<bool>> received_psns_;  // by PSN; empty unless packets are sprayed and can be lost
};

}  // namespace podsim
