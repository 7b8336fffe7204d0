// The chips' side of the packet engine: who may send what, and when a stage is over.
//
// A seat makes packets only as links take them, and an exchange interleaves its peers packet by packet. A chip starts a
// stage when it has sent and received everything of those before it. Each call touches the state of one chip only, so
// partitions share one Endpoints without locks.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "collectives/program.h"
#include "engine/packet/event.h"
#include "topology/fabric.h"

namespace podsim {

struct Outgoing {
  Packet packet;
  LinkId link;
};

class Endpoints {
 public:
  /// Seats of the same chip that may send another round, once the step latency has passed.
  using Ready = std::vector<SeatId>;

  Endpoints(const Fabric& fabric, const Program& program, std::uint64_t seed);

  void launch(Chip chip, Picoseconds now, Ready& ready);
  void release(SeatId seat) { ++seats_[seat].rounds_released; }

  /// The seat's next packet, unless it has none or enough already wait for their links.
  std::optional<Outgoing> next_packet(SeatId id);

  /// A link has taken one of the seat's packets.
  void sent(SeatId id, Picoseconds now, Ready& ready);
  void receive(const Packet& packet, Picoseconds now, Ready& ready);

  Picoseconds finish_time(Chip chip) const { return chips_[chip].finish; }

  /// Who still waits, and for whom; empty if all are done.
  std::string describe_waiting() const;

 private:
  struct Seat {
    Chip chip = 0;
    StageId stage = 0;
    std::uint32_t member = 0;  // its place in its stage's members
    std::uint32_t position = 0;
    std::uint32_t at_chip = 0;  // its place among its chip's seats
    std::uint32_t window = 0;   // packets that it may have waiting
    std::uint32_t waiting = 0;
    std::uint32_t rounds_released = 0;
    std::uint32_t rounds_made = 0;
    std::uint32_t rounds_received = 0;
    std::uint32_t peer_step = 0;                      // how many peers have had this packet
    std::array<std::uint32_t, tiers> peers_served{};  // of those, by network
    std::uint64_t packet = 0;                         // within the message
    std::uint64_t bytes_received = 0;
    std::vector<std::uint64_t> bytes_early;  // of later rounds, which spraying lets overtake
    bool started = false;
    bool done = false;
  };

  struct Plan {
    std::vector<Chip> members;  // team by team
    SeatId first_seat = 0;
    std::uint32_t peers = 1;
    std::uint32_t stride = 1;
    std::array<std::uint64_t, tiers> packets{};  // in a message
    std::uint64_t most_packets = 0;
  };

  /// Of one chip in one stage.
  struct Countdown {
    std::uint32_t stages_before = 0;
    std::uint32_t seats = 0;
  };

  struct ChipState {
    std::vector<SeatId> seats;  // in stage order

    Picoseconds finish = 0;
  };

  void add_stage(StageId id);
  std::uint32_t window_for(const Stage& stage, Chip chip, Chip next) const;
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
