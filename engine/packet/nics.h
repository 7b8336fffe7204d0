// RoCE's transport: queue pairs that number their packets, are acknowledged, and go back to the first one lost.
//
// A connection deals its packets to its queue pairs in turn, and a NIC serves its queue pairs in turn. Under ECMP a
// receiver takes packets only in order, and asks once for the one that is missing. Under spraying it takes them in any
// order, so only the timeout shows a loss. Each call touches the state of one chip only.
#pragma once

#include <cstdint>
#include <limits>
#include <queue>
#include <vector>

#include <boost/container/static_vector.hpp>

#include "engine/packet/dcqcn.h"
#include "engine/packet/fabric_timeline.h"
#include "engine/packet/segmentation.h"

namespace podsim {

using ConnectionId = std::uint32_t;

struct Connection {
  Chip from = 0;
  Chip to = 0;
  EndpointId sender = 0;
  EndpointId receiver = 0;
  Segmentation message;
  std::uint32_t entropy_offset = 0;
  bool rate_limited = false;  // by its chip's send rate
  std::uint32_t first_qp = 0;
  std::uint32_t qps = 0;
};

/// Whether NICs carry a fabric's scale-out traffic. Credits alone need no transport.
bool has_transport(const Fabric& fabric);

class Nics {
 public:
  struct Sent {
    Packet packet;
    EndpointId endpoint = 0;
    bool retransmission = false;
    bool last = false;  // new packet of a message
    bool rate_limited = false;
  };

  struct Received {
    const Connection* connection = nullptr;
    std::uint32_t round = 0;
    std::uint64_t bytes = 0;    // that are new to that round
    bool acknowledged = false;  // something that was not before
    boost::container::static_vector<Packet, 2> replies;
  };

  Nics(const FabricTimeline& timeline, std::uint64_t seed);

  /// Throws an InputError past the limits on queue pairs and their packets.
  ConnectionId connect(Connection connection, std::uint32_t rounds);
  ConnectionId connections() const { return static_cast<ConnectionId>(connections_.size()); }

  /// Gives a connection its next message.
  void post(ConnectionId id);

  /// Makes the NIC's next packet, if it has one. If a rate holds it back, it asks to be reminded through its link.
  bool send(Chip chip, LinkId link, Picoseconds now, LocalEvents& scheduled, Sent& sent);
  bool has_work(Chip chip) const { return nics_[chip].first != none || !nics_[chip].paced.empty(); }
  void hold_until(Chip chip, Picoseconds time) { nics_[chip].held_until = time; }

  Received receive(const Packet& packet, Picoseconds now);
  void check_timer(std::uint32_t qp, Picoseconds now, LocalEvents& scheduled);

 private:
  static constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();

  /// Each number counts a queue pair's packets from its first.
  struct SenderQp {
    ConnectionId connection = 0;
    std::uint32_t next_active = none;  // the next in its NIC's turn
    std::uint32_t posted_psn = 0;
    std::uint32_t next_psn = 0;
    std::uint32_t sent_psn = 0;
    std::uint32_t ack_request_psn = 0;  // to be acknowledged
    std::uint32_t acked_psn = 0;
    bool active = false;
    bool timer_set = false;
    bool timed_out = false;    // since the last progress
    Picoseconds deadline = 0;  // none if zero
  };

  struct ReceiverQp {
    ConnectionId connection = 0;
    std::uint32_t expected_psn = 0;
    bool nak_sent = false;
    std::uint64_t bytes = 0;  // of a message that has not ended yet
  };

  struct ConnectionProgress {
    std::uint32_t rounds_posted = 0;
    std::uint32_t packets_to_make = 0;
  };

  using PacedQp = std::pair<Picoseconds, std::uint32_t>;

  struct alignas(64) Nic {
    std::uint32_t first = none;
    std::uint32_t last = none;
    Picoseconds held_until = 0;
    Picoseconds wake_at = 0;
    std::priority_queue<PacedQp, std::vector<PacedQp>, std::greater<>> paced;
  };

  /// Where a queue pair's packet falls in its connection.
  struct PacketPosition {
    std::uint64_t sequence;
    std::uint32_t round;
    std::uint32_t packet;
    bool ends_message;  // on its queue pair
    bool ack_request;
  };

  PacketPosition position_of(const Connection& connection, std::uint32_t qp, std::uint32_t psn) const;
  void append(Nic& nic, std::uint32_t qp);
  void activate(std::uint32_t qp);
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
  Picoseconds first_loss_;
  std::vector<Connection> connections_;
  std::vector<ConnectionProgress> progress_;  // by connection
  std::vector<Nic> nics_;                     // by chip

  // By queue pair. The last three are empty unless they are needed.
  std::vector<SenderQp> senders_;
  std::vector<ReceiverQp> receivers_;
  std::vector<DcqcnSender> dcqcn_;
  std::vector<Picoseconds> next_cnp_at_;          // after a notification
  std::vector<std::vector<bool>> received_psns_;  // out of order
};

}  // namespace podsim
