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
#include "engine/packet/message.h"
#include "engine/packet/timeline.h"

namespace podsim {

using ConnectionId = std::uint32_t;

struct Connection {
  Chip from = 0;
  Chip to = 0;
  SeatId sender = 0;
  SeatId receiver = 0;
  Packets message;
  std::uint32_t stagger = 0;
  bool metered = false;  // by its chip's send rate
  std::uint32_t first_pair = 0;
  std::uint32_t pairs = 0;
};

/// Whether NICs carry a fabric's scale-out traffic. Credits alone need no transport.
bool has_transport(const Fabric& fabric);

class Nics {
 public:
  struct Sent {
    Packet packet;
    SeatId seat = 0;
    bool again = false;
    bool last = false;  // new packet of a message
    bool metered = false;
  };

  struct Heard {
    const Connection* connection = nullptr;
    std::uint32_t round = 0;
    std::uint64_t bytes = 0;    // that are new to that round
    bool acknowledged = false;  // something that was not before
    boost::container::static_vector<Packet, 2> replies;
  };

  Nics(const Timeline& timeline, std::uint64_t seed);

  /// Throws an InputError past the limits on queue pairs and their packets.
  ConnectionId connect(Connection connection, std::uint32_t rounds);
  ConnectionId connections() const { return static_cast<ConnectionId>(connections_.size()); }

  /// Gives a connection its next message.
  void post(ConnectionId id);

  /// Makes the NIC's next packet, if it has one. If a rate holds it back, it asks to be reminded through its link.
  bool send(Chip chip, LinkId link, Picoseconds now, Reminders& reminders, Sent& sent);
  bool has_work(Chip chip) const { return nics_[chip].first != none || !nics_[chip].paced.empty(); }
  void hold_until(Chip chip, Picoseconds time) { nics_[chip].held_until = time; }

  Heard receive(const Packet& packet, Picoseconds now);
  void check_timer(std::uint32_t pair, Picoseconds now, Reminders& reminders);

 private:
  static constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();

  /// Each number counts a queue pair's packets from its first.
  struct Sender {
    ConnectionId connection = 0;
    std::uint32_t behind = none;  // the next in its NIC's turn
    std::uint32_t posted = 0;
    std::uint32_t next = 0;
    std::uint32_t made = 0;
    std::uint32_t asked = 0;  // to be acknowledged
    std::uint32_t acknowledged = 0;
    bool in_turn = false;
    bool timer_set = false;
    bool timed_out = false;    // since the last progress
    Picoseconds deadline = 0;  // none if zero
  };

  struct Receiver {
    ConnectionId connection = 0;
    std::uint32_t expected = 0;
    bool has_complained = false;
    std::uint64_t bytes = 0;  // of a message that has not ended yet
  };

  struct Progress {
    std::uint32_t rounds_posted = 0;
    std::uint32_t packets_to_make = 0;
  };

  using Paced = std::pair<Picoseconds, std::uint32_t>;

  struct alignas(64) Nic {
    std::uint32_t first = none;
    std::uint32_t last = none;
    Picoseconds held_until = 0;
    Picoseconds reminded_at = 0;
    std::priority_queue<Paced, std::vector<Paced>, std::greater<>> paced;
  };

  /// Where a queue pair's packet falls in its connection.
  struct Place {
    std::uint64_t sequence;
    std::uint32_t round;
    std::uint32_t packet;
    bool ends_message;  // on its queue pair
    bool asks;
  };

  Place place_of(const Connection& connection, std::uint32_t pair, std::uint32_t number) const;
  void append(Nic& nic, std::uint32_t pair);
  void wake(std::uint32_t pair);
  std::uint32_t take_turn(Nic& nic, Picoseconds now);
  void make_packet(std::uint32_t pair, Picoseconds now, Reminders& reminders, Sent& sent);
  void go_back(std::uint32_t pair);
  void hear_reply(const Packet& packet, Picoseconds now, Heard& heard);
  void hear_data(const Packet& packet, Picoseconds now, Heard& heard);
  bool take_in_any_order(const Packet& packet, const Connection& connection, Heard& heard);
  Packet reply(PacketKind kind, std::uint32_t pair, Picoseconds now) const;

  const Timeline& timeline_;
  std::uint64_t seed_;
  ScaleOut network_;
  Picoseconds first_loss_;
  std::vector<Connection> connections_;
  std::vector<Progress> progress_;  // by connection
  std::vector<Nic> nics_;           // by chip

  // By queue pair. The last three are empty unless they are needed.
  std::vector<Sender> senders_;
  std::vector<Receiver> receivers_;
  std::vector<DcqcnSender> rates_;
  std::vector<Picoseconds> quiet_until_;  // after a notification
  std::vector<std::vector<bool>> held_;   // out of order
};

}  // namespace podsim
