// The chips' side of the packet engine: who may send what, and when a stage is over.
//
// A seat makes packets only as links take them, and an exchange interleaves its peers packet by packet. A chip starts a
// stage when it has sent and received everything of those before it. Each call touches the state of one chip only, so
// partitions share one Endpoints without locks.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "collectives/program.h"
#include "engine/packet/event.h"
#include "engine/packet/inbox.h"
#include "topology/fabric.h"

namespace podsim {

struct Outgoing {
  Packet packet;
  LinkId link;
};

/// What a seat does when asked for a packet: gives one, asks to be reminded at a time, or neither.
struct Offer {
  std::optional<Outgoing> outgoing;
  std::optional<Picoseconds> remind_at;
};

class Endpoints {
 public:
  /// Seats of the same chip that may send another round, once the step latency has passed.
  using Ready = std::vector<SeatId>;

  Endpoints(const Fabric& fabric, const Program& program, std::uint64_t seed);

  /// The chips, and the switches too if any adds or multicasts.
  std::uint32_t hosts() const { return static_cast<std::uint32_t>(chips_.size()); }

  void launch(Node chip, Picoseconds now, Ready& ready);
  Picoseconds step_latency(SeatId seat) const { return seats_[seat].step_latency; }
  void release(SeatId id);

  /// Nothing if the seat has no packet or enough already wait for their links. A chip's seats take turns at its send
  /// rate.
  /// Adds to `given_room` the relays, at other hosts, for which this has made room.
  Offer next_packet(SeatId id, Picoseconds now, std::vector<SeatId>& given_room);

  /// A relay's receiver has passed on one more round, which frees room for another.
  void make_room(SeatId relay) { ++seats_[relay].rounds_with_room; }
  Node host_of(SeatId seat) const { return seats_[seat].chip; }

  /// A link has taken one of the seat's packets.
  void sent(SeatId id, Picoseconds now, Ready& ready);
  void receive(const Packet& packet, Picoseconds now, Ready& ready);

  Picoseconds finish_time(Chip chip) const { return chips_[chip].finish; }

  /// Who still waits, and for whom; empty if all are done.
  std::string describe_waiting() const;

 private:
  /// In a pipeline a position's seat only receives, and each of its relays has a seat that only sends.
  enum class Role : std::uint8_t { both, position, relay };

  struct Seat {
    Node chip = 0;
    StageId stage = 0;
    std::uint32_t first_member = 0;  // of its team, among its stage's members
    std::uint32_t position = 0;      // or the number of its relay
    Role role = Role::both;
    bool started = false;
    bool done = false;
    std::uint32_t at_chip = 0;  // its place among its chip's sending seats
    std::uint32_t window = 0;   // packets that it may have waiting
    std::uint32_t waiting = 0;
    std::uint32_t rounds_released = 0;
    std::uint32_t rounds_made = 0;
    std::uint32_t rounds_received = 0;
    std::uint32_t rounds_with_room = std::numeric_limits<std::uint32_t>::max();  // at a relay's receiver
    std::uint32_t rounds_passed_on = 0;                                          // by all of a position's relays
    std::uint32_t peer_step = 0;                                                 // how many peers have had this packet
    std::array<std::uint32_t, tiers> peers_served{};                             // of those, by network
    std::uint64_t packet = 0;                                                    // within the message
    Picoseconds step_latency = 0;
    std::optional<Picoseconds> turn;  // that it has booked at its chip's send rate
    Inbox inbox;
  };

  struct Plan {
    std::vector<Node> members;  // team by team
    SeatId first_seat = 0;
    std::uint32_t peers = 1;
    std::uint32_t stride = 1;
    std::array<std::uint64_t, tiers> packets{};  // in a message
    std::uint64_t most_packets = 0;
    std::vector<Relay> relays;                       // sorted by sender
    std::vector<std::uint32_t> first_relay;          // by position, and one past the last
    std::vector<std::vector<std::uint32_t>> inputs;  // by position, the relays that feed it
  };

  /// Of one chip in one stage.
  struct Countdown {
    std::uint32_t stages_before = 0;
    std::uint32_t seats = 0;
  };

  struct ChipState {
    std::vector<SeatId> seats;  // in stage order

    std::uint32_t senders = 0;
    Picoseconds next_turn = 0;
    Picoseconds finish = 0;
  };

  void add_stage(StageId id);
  void add_team(StageId id, const std::vector<Node>& members);
  void add_seat(Seat seat, std::optional<Node> farthest_peer);
  std::optional<Picoseconds> book_turn(Seat& seat, std::uint32_t bytes, Picoseconds now);
  std::uint32_t room_for(const Stage& stage, Node from, Node to) const;
  void note_passed_on(SeatId relay, std::vector<SeatId>& given_room);
  void pass_on(SeatId id, std::uint32_t rounds, Ready& ready) const;
  std::uint32_t peer_of(const Seat& seat) const;
  void skip_to_next_packet(Seat& seat) const;
  void advance(Seat& seat) const;
  Countdown& countdown(Chip chip, StageId stage) { return countdowns_[chip * plans_.size() + stage]; }
  void start_stage(Chip chip, StageId stage, Ready& ready);
  void end_stage(Chip chip, StageId stage, Ready& ready);
  void end_if_done(Seat& seat, Picoseconds now, Ready& ready);

  const Fabric& fabric_;
  const Program& program_;
  std::uint64_t seed_;
  std::vector<std::vector<StageId>> successors_;
  std::vector<Plan> plans_;
  std::vector<Seat> seats_;
  std::vector<ChipState> chips_;
  std::vector<Countdown> countdowns_;
};

}  // namespace podsim
