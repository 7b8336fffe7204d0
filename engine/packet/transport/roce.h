// The RoCE transport: queue pairs (QPs) with packet sequence numbers (PSNs), ACKs, NAKs, go-back-N and DCQCN's CNPs.
//
// A connection spreads its packets over its queue pairs round-robin. Under ECMP a receiver accepts packets only in
// order, and sends one NAK for a missing PSN. Under spraying and adaptive routing it accepts them in any order, so only
// the timeout reveals a loss.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/packet/link/network_scale.h"
#include "engine/packet/transport/connection.h"
#include "engine/packet/transport/dcqcn.h"

namespace podsim {

/// Both ends of every queue pair. connection.h describes the members.
class RoceTransport {
 public:
  RoceTransport(const Fabric& fabric, const NetworkScale& scale, const std::vector<Connection>& connections,
                std::uint64_t seed);

  static std::uint64_t bytes_per_queue_pair(const Roce& roce);

  void reserve(std::uint64_t queue_pairs);
  void open(ConnectionId id);
  void post(ConnectionId id, std::uint32_t packets);
  bool has_packet(std::uint32_t qp) const { return senders_[qp].next_psn < senders_[qp].posted_psn; }
  Picoseconds next_send(std::uint32_t qp) const { return dcqcn_.empty() ? 0 : dcqcn_[qp].next_send(); }
  RouteRequest next_route(std::uint32_t qp, Picoseconds now) const;
  bool make_packet(std::uint32_t qp, Picoseconds now, LocalEvents& scheduled, Packet& packet);
  void receive(const Packet& packet, Picoseconds now, Received& received);
  QueuePairCounts counts(std::uint32_t qp) const;
  void skip(std::uint32_t qp, std::uint32_t packets);

  /// Makes a fault after `now` that first allows a loss earlier by the `length` of a skip.
  void skip_time(Picoseconds now, Picoseconds length) {
    if (first_loss_ != never && first_loss_ > now) first_loss_ -= length;
  }

  /// Goes back N if the deadline has passed, or schedules the event again.
  void check_timer(std::uint32_t qp, Picoseconds now, LocalEvents& scheduled);

 private:
  /// The sending end of a queue pair. PSNs count from 0 and do not wrap.
  struct SenderQp {
    ConnectionId connection = 0;
    std::uint32_t posted_psn = 0;       // one past the last packet that has been posted
    std::uint32_t next_psn = 0;         // the packet to send next; go-back-N rewinds it
    std::uint32_t sent_psn = 0;         // one past the highest packet ever sent
    std::uint32_t ack_request_psn = 0;  // one past the last packet that asked for an ACK
    std::uint32_t acked_psn = 0;        // the first packet that is not acknowledged
    std::uint32_t skipped = 0;          // packets that fast-forwarding has taken out
    bool timer_set = false;             // whether a `retransmit_timeout` event is pending
    bool timed_out = false;             // whether the timer has expired since new data was last acknowledged
    Picoseconds deadline = 0;           // when the retransmission timer expires; 0 if it is not running
  };

  /// The receiving end of a queue pair.
  struct ReceiverQp {
    ConnectionId connection = 0;
    std::uint32_t expected_psn = 0;  // the first missing PSN; under lossless spraying, the count of packets received
    std::uint32_t skipped = 0;       // the same as at the sender
    bool nak_sent = false;           // whether a NAK has been sent for `expected_psn`
    std::uint64_t bytes = 0;         // payload received in order, and held until its message ends
  };

  /// Where a queue pair's packet falls in its connection.
  struct PacketPosition {
    std::uint32_t round;
    std::uint32_t packet;  // its index in the round's message
    bool ends_message;     // whether it is the message's last packet on this queue pair
    bool ack_request;      // whether it asks for an ACK
  };

  PacketPosition position_of(const Connection& connection, std::uint32_t qp, std::uint32_t psn,
                             std::uint32_t skipped) const;
  void go_back_n(std::uint32_t qp);
  void receive_reply(const Packet& packet, Picoseconds now, Received& received);
  void receive_data(const Packet& packet, Picoseconds now, Received& received);
  bool receive_in_any_order(const Packet& packet, const Connection& connection, Received& received);
  Reply reply(PacketKind kind, std::uint32_t qp) const;

  const std::vector<Connection>& connections_;
  std::uint64_t seed_;
  ScaleOut network_;
  bool takes_any_order_;  // a queue pair's packets take several paths or planes, so its receiver reorders them
  Bandwidth line_rate_;
  Picoseconds first_loss_;  // the earliest time at which a packet can be lost; `never` on a lossless network

  // These are indexed by queue pair.
  std::vector<SenderQp> senders_;
  std::vector<ReceiverQp> receivers_;
  std::vector<DcqcnSender> dcqcn_;                // empty without DCQCN
  std::vector<Picoseconds> next_cnp_at_;          // the earliest time for another CNP; empty without DCQCN
  std::vector<std::vector<bool>> received_psns_;  // by PSN; empty unless packets are sprayed and can be lost
};

}  // namespace podsim
