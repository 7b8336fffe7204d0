// The Ultra Ethernet transport: packets in any order, selective retransmission, and NSCC's window.
//
// A connection has one queue pair, with the connection's id. A packet is sent again when a NAK reports that a switch
// has trimmed it, or when its own timeout passes. An ACK reports every packet that has arrived so far. To stay small it
// carries only their count, and the sender looks them up in the receiver's list of arrivals.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <boost/circular_buffer.hpp>

#include "engine/packet/transport/connection.h"
#include "engine/packet/transport/entropy.h"
#include "engine/packet/transport/nscc.h"
#include "engine/packet/transport/psn_ring.h"

namespace podsim {

/// Both ends of every connection. connection.h describes the members.
class UltraEthernetTransport {
 public:
  UltraEthernetTransport(const Fabric& fabric, const NetworkScale& scale, const std::vector<Connection>& connections,
                         std::uint64_t seed);

  static std::uint64_t bytes_per_queue_pair();

  void reserve(std::uint64_t queue_pairs);
  void open(ConnectionId id);
  void post(ConnectionId id, std::uint32_t packets) { senders_[id].posted_psn = packets - senders_[id].skipped; }
  bool has_packet(std::uint32_t qp) const;
  static Picoseconds next_send(std::uint32_t /*qp*/) { return 0; }
  RouteRequest next_route(std::uint32_t qp, Picoseconds now);
  bool make_packet(std::uint32_t qp, Picoseconds now, LocalEvents& scheduled, Packet& packet);
  void receive(const Packet& packet, Picoseconds now, Received& received);

  /// Starts to load the records that an ACK will need, and those of the packets that it will let out.
  [[gnu::always_inline]] void prefetch(const Packet& ack) const {
    const Sender& sender = senders_[ack.receiver];
    if (sender.sent.empty()) return;
    for (const std::uint32_t psn : {ack.psn, sender.sent.first(), sender.sent.end()})
      __builtin_prefetch(&sender.sent[psn]);
    __builtin_prefetch(&arrivals_[ack.receiver][(ack.bytes - 1) & (span_ - 1)]);
  }

  QueuePairCounts counts(std::uint32_t qp) const;
  void skip(std::uint32_t qp, std::uint32_t packets);

  /// Gives up on the packets whose timeout has passed, and schedules the event again for the others.
  void check_timer(std::uint32_t qp, Picoseconds now, LocalEvents& scheduled);

 private:
  enum class Fate : std::uint8_t { in_flight, lost, acknowledged };

  /// What a sender remembers of a packet.
  struct SentPacket {
    Picoseconds sent_at = 0;  // most recently
    std::uint32_t transmissions = 0;
    Fate fate = Fate::lost;
  };

  struct Sender {
    explicit Sender(const NsccParameters& rules) : window(rules) {}

    NsccWindow window;
    Reps reps;
    PsnRing<SentPacket> sent;                    // from the first packet that is not acknowledged
    boost::circular_buffer<std::uint32_t> lost;  // PSNs to send again; the first one's fate is `lost`
    std::uint64_t in_flight = 0;                 // in bytes, with headers
    Picoseconds last_sent_at = 0;
    std::uint32_t posted_psn = 0;         // one past the last packet that has been posted
    std::uint32_t acknowledged = 0;       // how many of the receiver's arrivals ACKs have reported
    std::uint32_t transmissions = 0;      // of all packets
    std::uint32_t skipped = 0;            // packets that fast-forwarding has taken out
    std::optional<std::uint8_t> entropy;  // of the next packet, once it has been picked
    bool timer_set = false;               // whether a `retransmit_timeout` event is pending

    /// The packet to send next: a lost one before a new one.
    std::uint32_t next_psn() const { return lost.empty() ? sent.end() : lost.front(); }
    SentPacket* find(std::uint32_t psn) { return psn < sent.first() ? nullptr : &sent[psn]; }
    void forget_answered();
  };

  struct Receiver {
    std::vector<bool> seen;                  // by PSN
    std::uint32_t end_psn = 0;               // one past the highest PSN seen
    std::uint32_t arrived = 0;               // how many different packets
    std::uint32_t unacknowledged_bytes = 0;  // payload since the last ACK
    std::uint32_t skipped = 0;               // the same as at the sender
    bool owes_ack = false;                   // whether a packet that asked for an ACK has overtaken others
  };

  std::uint32_t index_in_message(std::uint32_t qp, std::uint32_t psn) const;
  std::uint32_t payload_of(std::uint32_t qp, std::uint32_t psn) const;
  std::uint64_t wire_bytes(std::uint32_t qp, std::uint32_t psn) const { return payload_of(qp, psn) + header_; }
  RouteRequest route_of(Chip from, Chip to, std::uint32_t qp, std::uint32_t psn, std::uint8_t entropy) const;
  void receive_data(const Packet& packet, Received& received);
  void answer(Packet packet, PacketKind kind, Received& received) const;
  void receive_ack(const Packet& packet, Picoseconds now, Received& received);
  void receive_nak(const Packet& packet, Picoseconds now);
  void give_up_on(std::uint32_t qp, std::uint32_t psn);

  const std::vector<Connection>& connections_;
  std::uint64_t seed_;
  std::uint64_t header_;
  bool uses_reps_;
  NsccParameters rules_;
  Picoseconds timeout_;
  std::uint32_t span_;  // the most PSNs from a sender's oldest packet to its newest; a power of two
  std::uint32_t full_payload_;
  Picoseconds full_sparse_gap_;  // full packets that are further apart than this each ask for an ACK

  // These are indexed by queue pair.
  std::vector<Sender> senders_;
  std::vector<Receiver> receivers_;

  /// The PSNs in the order of their arrival, as a ring of `span_`. The sender makes it before its first packet and
  /// frees it after the last ACK. The receiver writes an entry before an ACK counts it, so the two ends never race.
  std::vector<std::vector<std::uint32_t>> arrivals_;
};

}  // namespace podsim
