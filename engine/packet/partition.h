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

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "engine/packet/calendar.h"
#include "engine/packet/network_state.h"

namespace podsim {

struct PartitionCounters {
  std::uint64_t events = 0;
  std::uint64_t packet_hops = 0;
  std::uint64_t retransmits = 0;
  Congestion congestion;
  bool waited_for_credit = false;
};

class alignas(64) Partition {
 public:
  Partition(NetworkState& net, std::uint16_t id, std::size_t partitions);

  void post_starts(const LocalEvents& starts);

  /// Takes in what `other` sent here in the turn before `turn`.
  void collect(Partition& other, std::uint64_t epoch);

  /// Handles every event of the window, and returns the next window that this partition knows to have any.
  Window run(Window window, std::uint64_t epoch);

  Window next_window() const { return calendar_.next_window(); }
  const PartitionCounters& counters() const { return counters_; }

  /// Of duties that other chips wait for, since the last call.
  LocalEvents take_ends() { return std::exchange(ends_, {}); }

 private:
  struct alignas(64) Outbox {
    EventList events;
  };

  void run_node(Node node, std::span<const DueEvent> events);
  void handle(std::uint64_t order, const Packet& packet);
  void arrive(LinkId ingress, const Packet& packet);
  void pass_through(LinkId ingress, Packet packet);
  void dispatch(std::uint32_t subject);
  void take_credit(VcId id, PacketKind kind);
  void serve(LinkId link) { net_.links[link].by_nic ? serve_by_roce(link) : serve_by_credits(link); }
  void serve_by_credits(LinkId link);
  void wake_when_free(LinkId link);
  bool forward_waiting(LinkId link, std::uint32_t credits_to_enter);
  Picoseconds serialize(LinkId link, std::uint32_t wire_bytes);
  double share_of_rate(LinkId link) const;
  void transmit(LinkId link, const Packet& packet);
  void return_credit(VcId ingress, Picoseconds when);
  void process_pending();
  void schedule(Picoseconds time, EventType type, std::uint32_t subject);
  void post(Picoseconds time, Node node, std::uint32_t key, const Packet& packet);
  EventList& events_for(std::uint16_t partition, Picoseconds time);

  void count(LinkId link, std::uint64_t Congestion::* counter) {
    ++(counters_.congestion.*counter);
    if (!net_.congestion.empty()) ++(net_.congestion[link].*counter);
  }

  void note_queue(LinkId link, std::uint64_t bytes) {
    counters_.congestion.max_queue_bytes = std::max(counters_.congestion.max_queue_bytes, bytes);
    if (!net_.congestion.empty()) net_.congestion[link].add({.max_queue_bytes = bytes});
  }

  void arrive_by_roce(LinkId ingress, const Packet& packet);
  bool is_lost(LinkId ingress) const;
  void switch_packet(LinkId ingress, const Packet& arrived);
  void deliver(LinkId ingress, const Packet& packet);
  void serve_by_roce(LinkId link);
  bool send_from_switch(LinkId link);
  bool send_from_nic(LinkId link);
  void send_pfc_frame(LinkId link);
  void mark_ecn(LinkId link, Packet& packet);
  void update_pfc(LinkId ingress);
  double random_draw(LinkId link, std::uint64_t purpose) const;

  NetworkState& net_;
  const Fabric& fabric_;
  std::uint16_t id_;
  Calendar calendar_;
  QueuePool pool_;
  std::array<std::vector<Outbox>, 2> outboxes_;  // by the parity of the turn, then by partition
  PartitionCounters counters_;

  std::size_t parity_ = 0;
  Picoseconds window_start_ = 0;
  Picoseconds earliest_posted_ = 0;
  Node node_ = 0;
  Picoseconds now_ = 0;
  std::vector<std::uint64_t> local_orders_;  // the orders of the node's own events within the window, sorted
  std::size_t local_done_ = 0;
  std::vector<EndpointId> ready_senders_;  // seats that may have another packet to make
  LocalEvents scheduled_;
  LocalEvents ends_;
  std::vector<LinkId> pfc_pending_;  // links that have a pause frame to send
  std::vector<EndpointId> credited_edges_;
};

// These run for every packet and hop, from both source files.

inline EventList& Partition::events_for(std::uint16_t partition, Picoseconds time) {
  if (partition == id_) return calendar_.events_at(time);
  earliest_posted_ = std::min(earliest_posted_, time);
  return outboxes_[parity_][partition].events;
}

inline void Partition::post(Picoseconds time, Node node, std::uint32_t key, const Packet& packet) {
  if (!net_.event_owner.empty()) node = net_.event_owner[node];
  events_for(net_.partition_of[node], time).append(time, node, key, packet);
}

/// Most are later than all that wait, so the search starts from the back.
[[gnu::always_inline]] inline void Partition::schedule(Picoseconds time, EventType type, std::uint32_t subject) {
  const std::uint32_t key = Event::key_of(type, subject);
  if (time - window_start_ >= net_.window_length) {
    calendar_.events_at(time).append(time, node_, key, no_packet);
    return;
  }
  const std::uint64_t order = static_cast<std::uint64_t>(time - window_start_) << 32 | key;
  std::size_t place = local_orders_.size();
  local_orders_.push_back(order);
  for (; place > local_done_ && local_orders_[place - 1] > order; --place)
    local_orders_[place] = local_orders_[place - 1];
  local_orders_[place] = order;
}

inline void Partition::wake_when_free(LinkId link) {
  EgressPort& port = net_.ports[link];
  if (!std::exchange(port.wake_pending, true)) schedule(port.free_at, EventType::wake, link);
}

/// Returns when the last bit reaches the far end.
[[gnu::always_inline]] inline Picoseconds Partition::serialize(LinkId link, std::uint32_t wire_bytes) {
  const LinkParameters& parameters = net_.links[link];
  double picoseconds = wire_bytes * parameters.picoseconds_per_byte;
  if (net_.has_faults) [[unlikely]]
    picoseconds /= share_of_rate(link);
  // Rounded up, so that no link is faster than its rate. The margin keeps an exact quotient from gaining a picosecond.
  const Picoseconds duration = std::max<Picoseconds>(1, static_cast<Picoseconds>(picoseconds + 0.999999));
  EgressPort& port = net_.ports[link];
  port.free_at = now_ + duration;
  port.busy += duration;
  return port.free_at + parameters.latency;
}

[[gnu::always_inline]] inline void Partition::transmit(LinkId link, const Packet& packet) {
  const LinkParameters& parameters = net_.links[link];
  if (packet.kind == PacketKind::data) {
    net_.ports[link].bytes += packet.bytes;
    if (parameters.credited) --net_.vc(link, packet.vc).credits;
    ++counters_.packet_hops;
  }
  const Picoseconds arrival = serialize(link, packet.bytes + parameters.header);
  events_for(parameters.partition, arrival).append(arrival, parameters.target, parameters.arrival_key, packet);
}

}  // namespace podsim
