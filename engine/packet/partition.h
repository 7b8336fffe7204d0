// The links' side of the packet engine, for the nodes of one thread.
//
// Packets are stored and forwarded. A link sends only while it holds a credit for a buffer at its far end, which comes
// back one latency after the packet has left that node. Waiting packets queue by output, so one blocked output holds up
// others only through the credits. Through traffic goes before a chip's own. A packet that enters a ring of a torus
// needs two credits, which leaves a bubble for those already in it and so rules out deadlock. Detours round dead links
// take the axes out of order, so a packet that turns to an earlier axis moves to the next lane, a virtual channel with
// credits of its own.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "engine/packet/calendar.h"
#include "engine/packet/endpoints.h"
#include "engine/packet/queues.h"

namespace podsim {

/// A kind of link, in the engine's units.
struct Wire {
  const Network* network;
  Picoseconds latency;
  double picoseconds_per_byte;
  std::uint32_t header;
  std::uint32_t credits;
  std::uint32_t credits_to_enter;
};

struct Lane {
  Queue straight;
  Queue turning;
  std::uint32_t credits = 0;
};

/// A link's id above its lane's number.
using LaneId = std::uint32_t;

struct alignas(64) Output {
  Picoseconds free_at = 0;
  Picoseconds busy = 0;
  std::uint64_t bytes = 0;
  std::uint64_t queued_bytes = 0;  // of through traffic
  Lane first_lane;
  Queue own;
  bool wake_pending = false;

  bool idle() const { return queued_bytes == 0 && own.empty(); }
};

/// What all partitions share. Each touches only what belongs to its own nodes.
struct World {
  const Fabric& fabric;
  Endpoints endpoints;
  std::vector<Wire> wires;           // by kind
  std::vector<Output> outputs;       // by link
  std::vector<std::uint16_t> homes;  // by node: its partition
  Picoseconds window_length;
  std::vector<Node>
      hosts;  // by node, the one whose events it shares: a domain's switches act as one if they add. Or empty
  int lane_bits;
  std::vector<Lane> further_lanes;  // by id; empty if there is only one to a link

  LaneId lane_id(LinkId link, std::uint32_t lane) const { return link << lane_bits | lane; }
  Lane& lane(LinkId link, std::uint32_t lane) {
    return lane == 0 ? outputs[link].first_lane : further_lanes[lane_id(link, lane)];
  }
};

struct Counters {
  std::uint64_t events = 0;
  std::uint64_t packet_hops = 0;
  std::uint64_t max_queue_bytes = 0;
  bool waited_for_credit = false;
};

class alignas(64) Partition {
 public:
  Partition(World& world, std::uint16_t id, std::size_t partitions);

  void launch(Picoseconds now);

  /// Takes in what `other` sent here in the turn before `turn`.
  void collect(Partition& other, std::uint64_t turn);

  /// Handles every event of the window, and returns the next window that this partition knows to have any.
  Window run(Window window, std::uint64_t turn);

  Window next_window() const { return calendar_.next_window(); }
  const Counters& counters() const { return counters_; }

 private:
  struct alignas(64) Outbox {
    std::vector<Event> events;
  };

  void run_node(Node node, std::span<const Due> events);
  void handle(std::uint64_t order, const Packet* packet);
  void arrive(LinkId against, Packet packet);
  void hear(SeatId seat, News news);
  void take_credit(LaneId id);
  void serve(LinkId link);
  bool forward_waiting(LinkId link, std::uint32_t credits_to_enter);
  void transmit(LinkId link, const Packet& packet);
  void return_credit(LaneId against, Picoseconds when);
  void settle();
  void remind(Picoseconds time, EventType type, std::uint32_t subject);
  void post(Event event);

  World& world_;
  const Fabric& fabric_;
  std::uint16_t id_;
  Calendar calendar_;
  QueuePool pool_;
  std::array<std::vector<Outbox>, 2> outboxes_;  // by the parity of the turn, then by partition
  Counters counters_;

  std::size_t parity_ = 0;
  Picoseconds window_start_ = 0;
  Picoseconds earliest_posted_ = 0;
  Node node_ = 0;
  Picoseconds now_ = 0;
  std::vector<std::uint64_t> reminders_;  // a heap of the node's own events within the window
  std::vector<SeatId> hungry_;            // seats that may have another packet to make
  Endpoints::Ready ready_;
  std::vector<SeatId> given_room_;
};

}  // namespace podsim
