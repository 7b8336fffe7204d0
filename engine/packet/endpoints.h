// The chips' side of the packet engine: who may send what, and when a stage is over.
//
// A seat makes packets only as links take them, and an exchange interleaves its peers packet by packet. Where NICs
// carry a connection, the seat hands over whole messages instead, a round at a time. Each call touches the state of one
// chip only, so partitions share one Endpoints without locks.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/packet/seat_plan.h"

namespace podsim {

/// What a seat does when asked for a packet.
struct Offer {
  enum class Kind : std::uint8_t { nothing, packet, message };

  Kind kind = Kind::nothing;
  LinkId link = 0;
  Packet packet;
};

class Endpoints {
 public:
  Endpoints(const Timeline& timeline, const Program& program, Nics& nics, std::uint64_t seed);

  /// Whether any switch adds or multicasts.
  bool uses_switches() const { return uses_switches_; }
  const Duties& duties() const { return duties_; }

  void start(DutyId duty, Picoseconds now, Reminders& reminders);
  void release(SeatId id);

  /// Nothing if the seat has no packet or enough already wait for their links. A chip's seats take turns at its send
  /// rate. Adds to `given_room` the edges, at other hosts, for which this has made room.
  Offer next_packet(SeatId id, Picoseconds now, Reminders& reminders, std::vector<SeatId>& given_room);

  /// A edge's receiver has passed on one more round, which frees room for another.
  void make_room(SeatId edge) { ++seats_[edge].rounds_with_room; }
  Node host_of(SeatId seat) const { return seats_[seat].chip; }

  /// A link has taken one of the seat's packets.
  void sent(SeatId id, Picoseconds now, Reminders& reminders);

  /// A NIC has made a packet for the seat that is metered, or ends a message.
  void sent_by_nic(const Nics::Sent& sent, Picoseconds now, Reminders& reminders);

  void receive(SeatId id, std::uint32_t round, std::uint64_t bytes, Picoseconds now, Reminders& reminders);
  void acknowledge(SeatId id, Picoseconds now) { duties_.note_acknowledgement(seats_[id].duty, now); }

  /// Who still waits, and for whom; empty if all are done.
  std::string describe_waiting() const;

 private:
  Picoseconds book_turn(const Seat& seat, Bandwidth rate, std::uint32_t bytes, Picoseconds now);
  bool awaits_turn(SeatId id, std::uint32_t bytes, Picoseconds now, Reminders& reminders);
  void note_passed_on(SeatId edge, std::vector<SeatId>& given_room);
  void let_send(SeatId id, std::uint32_t rounds, Picoseconds now, Reminders& reminders) const;
  void pass_on(SeatId id, std::uint32_t rounds, Picoseconds now, Reminders& reminders) const;
  void advance(SeatId id);
  void end_if_done(Seat& seat, Picoseconds now, Reminders& reminders);

  const Timeline& timeline_;
  const Fabric& fabric_;
  const Program& program_;
  Nics& nics_;
  std::uint64_t seed_;
  SeatPlan plan_;
  std::vector<Seat>& seats_;
  Duties& duties_;
  bool uses_switches_;
  std::vector<Picoseconds> next_turns_;  // by node, at its send rate
};

}  // namespace podsim
