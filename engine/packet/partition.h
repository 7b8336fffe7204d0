// The links' side of the packet engine, for the nodes of one thread.
//
// Packets are stored and forwarded. A link sends only while it holds a credit for a buffer at its far end, which comes
// back one latency after the packet has left that node. Waiting packets queue by output, so one blocked output holds up
// others only through the credits. Through traffic goes before a chip's own. A packet that enters a ring of a torus
// needs two credits, which leaves a bubble for those already in it and so rules out deadlock. Detours round dead links
// break the order that keeps routes free of deadlock, so their packets move on through lanes, virtual channels with
// credits of their own.
//
// Links that NICs send over (partition_roce.cpp) may use pauses instead of credits, and may mark or lose packets.
// Acknowledgements and notifications go before data there, and take no room in a buffer.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "engine/packet/calendar.h"
#include "engine/packet/world.h"

namespace podsim {

struct Counters {
  std::uint64_t events = 0;
  std::uint64_t packet_hops = 0;
  std::uint64_t retransmits = 0;
  Congestion congestion;
  bool waited_for_credit = false;
};

class alignas(64) Partition {
 public:
  Partition(World& world, std::uint16_t id, std::size_t partitions);

  void launch(const Reminders& starts);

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
  void pass_through(LinkId against, Packet packet);
  void hear(std::uint32_t subject);
  void take_credit(LaneId id, PacketKind kind);
  void serve(LinkId link);
  void wake_when_free(LinkId link);
  bool forward_waiting(LinkId link, std::uint32_t credits_to_enter);
  Picoseconds occupy(LinkId link, const Wire& wire, std::uint32_t wire_bytes);
  void transmit(LinkId link, const Packet& packet);
  void return_credit(LaneId against, Picoseconds when);
  void settle();
  void remind(Picoseconds time, EventType type, std::uint32_t subject);
  void post(Event event);

  void count(LinkId link, const Congestion& more) {
    counters_.congestion.add(more);
    if (!world_.congestion.empty()) world_.congestion[link].add(more);
  }

  void arrive_by_roce(LinkId against, const Packet& packet);
  bool is_lost(LinkId against, const Wire& wire) const;
  void serve_by_roce(LinkId link);
  bool send_from_nic(LinkId link);
  void send_pause_frame(LinkId link);
  bool hold(LinkId against, LinkId link, const Packet& packet);
  void let_go(LaneId origin, LinkId link, Packet& packet);
  void review_pause(LinkId port);
  double draw(LinkId link, std::uint64_t purpose) const;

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
  Reminders news_;
  std::vector<LinkId> with_frames_;  // links that have a pause frame to send
  std::vector<SeatId> given_room_;
};

}  // namespace podsim
