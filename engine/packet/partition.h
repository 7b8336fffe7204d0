// The links' side of the packet engine: the event loop, forwarding and flow control for the nodes of one thread.
//
// Packets are stored and forwarded. A link sends only while it holds a credit for a buffer at its far end, and the
// credit returns one latency after the packet has left that node. Packets queue at their egress port, so a blocked port
// holds up others only through the credits. Through traffic goes before a chip's own packets. A packet that enters a
// ring of a torus needs two credits (bubble flow control), which leaves a free buffer for those already in the ring and
// so rules out deadlock. Detours round dead links break the order that keeps routes free of deadlock, so their packets
// move up through virtual channels, each with its own credits.
//
// Under a transport (partition_transport.cpp), scale-out links may use PFC or no flow control instead of credits, and
// may mark packets with ECN, trim them or lose them. Replies and trimmed headers go before data, and need no credits.
//
// Most switches of such a network run a shorter event loop with the same effect (partition_switch.cpp).
//
// Throughout, `ingress` names the port that a packet came in by, as the receiving node's own link back to the sender.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <utility>
#include <vector>

#include "engine/packet/kernel/agenda.h"
#include "engine/packet/kernel/calendar.h"
#include "engine/packet/link/adaptive_routing.h"
#include "engine/packet/network_state.h"

namespace podsim {

/// What one partition has counted. The run's Outcome has the sums over all partitions.
struct PartitionCounters {
  std::uint64_t events = 0;
  std::uint64_t packet_hops = 0;  // of data packets only
  std::uint64_t retransmits = 0;
  Congestion congestion;
  bool waited_for_credit = false;  // whether a link has ever stood idle for lack of credits
};

/// Simulates a fixed set of nodes. An `epoch` counts the windows run so far. Events for another partition go to an
/// outbox, which that partition collects in the next epoch.
class alignas(64) Partition {
 public:
  Partition(NetworkState& net, std::uint16_t id, std::size_t partitions);

  /// Queues those of the task start events that belong to this partition's nodes.
  void post_starts(const LocalEvents& starts);

  /// Queues the events that `other` posted for this partition in the epoch before `epoch`.
  void collect(Partition& other, std::uint64_t epoch);

  /// Handles every event of the window. Returns the next window in which this partition has, or has posted, an event.
  Window run(Window window, std::uint64_t epoch);

  Window next_window() const { return calendar_.next_window(); }
  Calendar& calendar() { return calendar_; }
  const PartitionCounters& counters() const { return counters_; }

  /// The payload that waits for a link of this partition: through traffic and the node's own packets.
  std::uint64_t waiting_bytes(LinkId link) const {
    const EgressPort& port = ports_[link];
    return port.queued_bytes + (links_[link].uses_transport ? 0 : pool_.bytes_in(port.injection));
  }

  /// Returns the `task_end` events since the last call, for the stage barriers.
  LocalEvents take_ends() { return std::exchange(ends_, {}); }

 private:
  /// What a random number decides.
  enum class Draw : std::uint8_t { loss, mark, trim, route };

  /// Where a switch keeps its packets: in one buffer, under RoCE, or in Ultra Ethernet's queue for each output.
  enum class Buffering : std::uint8_t { shared, by_output };

  /// The events for one other partition, on a cache line of their own.
  struct alignas(64) Outbox {
    EventList events;
  };

  void run_node(Node node, std::span<const DueEvent> events);
  void run_any_node(std::span<const DueEvent> events);
  void handle(std::uint64_t order, const Packet& packet);
  void handle_rare(std::uint64_t order, const Packet& packet);

  /// Counts an event, given as its DueEvent::order, and advances the clock to it.
  void begin_event(std::uint64_t order) {
    ++counters_.events;
    now_ = window_start_ + static_cast<Picoseconds>(order >> 32);
  }

  void arrive(LinkId ingress, const Packet& packet);
  LinkId forward(LinkId ingress, Packet& packet);
  void pass_through(LinkId ingress, Packet packet);
  void forward_by_credits(LinkId ingress, LinkId link, Route route, Packet& packet);
  bool send_own_packet(LinkId link);
  void leave_buffer(VcId ingress, const Packet& packet, Picoseconds when);
  void dispatch(std::uint32_t subject);
  void take_credit(VcId id, PacketKind kind);

  /// Sends a link's next packet if the link is free and may send, and arranges a wake-up if more packets wait.
  void serve(LinkId link) { links_[link].uses_transport ? serve_by_transport(link) : serve_by_credits(link); }

  void serve_by_credits(LinkId link);
  void wake_when_free(LinkId link);
  bool forward_waiting(LinkId link, std::uint32_t credits_to_enter);
  Picoseconds serialize(LinkId link, std::uint32_t wire_bytes);
  Picoseconds occupy(LinkId link, double picoseconds);
  double share_of_rate(LinkId link) const { return net_.has_faults ? share_under_faults(link) : 1; }
  double share_under_faults(LinkId link) const;
  void transmit(LinkId link, const Packet& packet);
  void transmit_train(LinkId link, const Packet& train);
  void return_credit(VcId ingress, Picoseconds when);
  void process_pending();
  void schedule(Picoseconds time, EventType type, std::uint32_t subject);
  void post(Picoseconds time, Node node, std::uint32_t key, const Packet& packet);
  EventList& events_for(std::uint16_t partition, Picoseconds time);

  /// Increments one congestion counter, for the partition and, if NetworkState::congestion is kept, for the link. The
  /// nodes at both ends of a link count its drops, and they may be on different threads.
  void count(LinkId link, std::uint64_t Congestion::* counter) {
    ++(counters_.congestion.*counter);
    if (!net_.congestion.empty())
      std::atomic_ref(net_.congestion[link].*counter).fetch_add(1, std::memory_order_relaxed);
  }

  /// Records the depth of a link's queue, if it is the greatest so far.
  void note_queue(LinkId link, std::uint64_t bytes) {
    counters_.congestion.max_queue_bytes = std::max(counters_.congestion.max_queue_bytes, bytes);
    if (net_.congestion.empty()) return;
    std::uint64_t& deepest = net_.congestion[link].max_queue_bytes;
    deepest = std::max(deepest, bytes);
  }

  void arrive_by_transport(LinkId ingress, const Packet& packet);
  bool is_lost(LinkId ingress) const;
  void switch_packet(LinkId ingress, const Packet& arrived);
  bool enter_buffer(LinkId ingress, LinkId link, const Packet& packet);
  bool enter_shared_buffer(LinkId ingress, LinkId link, const Packet& packet);
  void overflow(LinkId ingress, LinkId link, const Packet& packet);
  void queue_control(LinkId link, const Packet& packet);
  void deliver(LinkId ingress, const Packet& packet);
  bool send_next(LinkId link);
  bool send_data(LinkId link);
  void serve_by_transport(LinkId link);
  bool send_from_switch(LinkId link);
  bool send_from_nic(LinkId link);
  void send_pfc_frame(LinkId link);
  void leave_shared_buffer(LinkId ingress, const Packet& packet);
  void mark_ecn(LinkId link, Packet& packet);
  void update_pfc(LinkId ingress);
  double random_draw(LinkId link, Draw purpose) const;

  void run_plain_switch(std::span<const DueEvent> events);
  template <Buffering buffering>
  void run_switch(std::span<const DueEvent> events);
  template <Buffering buffering>
  void handle_at_switch(std::uint64_t order, Packet& packet);
  template <Buffering buffering>
  void wake_at_switch(std::uint64_t order);
  template <Buffering buffering>
  void switch_data(LinkId ingress, LinkId link, const Packet& packet);
  template <Buffering buffering>
  void switch_control(LinkId link, const Packet& packet);
  template <Buffering buffering>
  void serve_at_switch(LinkId link);
  template <Buffering buffering>
  void send_at_switch(LinkId link);
  void transmit_plain(LinkId link, const Packet& packet);
  void put_on_wire(LinkId link, const Packet& packet, std::uint32_t payload);

  NetworkState& net_;
  const Fabric& fabric_;
  const Network* scale_out_;               // in the fabric's initial state; null if it has none
  std::span<EgressPort> ports_;            // NetworkState::ports
  std::span<const LinkParameters> links_;  // NetworkState::links
  std::uint16_t id_;
  Calendar calendar_;
  QueuePool pool_;
  AdaptiveRouter router_;
  std::array<std::vector<Outbox>, 2> outboxes_;  // by the parity of the epoch, then by receiving partition
  PartitionCounters counters_;

  std::size_t parity_ = 0;  // of the current epoch
  Picoseconds window_start_ = 0;
  Picoseconds earliest_posted_ = 0;  // the earliest event posted to another partition in this window
  Node node_ = 0;                    // the node whose events are being handled
  Picoseconds now_ = 0;

  Agenda agenda_;                           // the events that `node_` has scheduled for itself within this window
  std::vector<EndpointId> ready_senders_;   // endpoints that may have another packet to make
  LocalEvents scheduled_;                   // local events that the current event has caused
  LocalEvents ends_;                        // `task_end` events, until `take_ends`
  std::vector<LinkId> pfc_pending_;         // links that have a PFC frame to send
  std::vector<EndpointId> credited_edges_;  // pipeline edges that are owed a chunk credit
};

// The functions below run for every packet and hop. They are inline because several source files call them.

/// The list that takes an event at `time` for a node of `partition`: a bucket of the calendar, or an outbox.
[[gnu::always_inline]] inline EventList& Partition::events_for(std::uint16_t partition, Picoseconds time) {
  if (partition == id_) return calendar_.events_at(time);
  earliest_posted_ = std::min(earliest_posted_, time);
  return outboxes_[parity_][partition].events;
}

/// Queues an event for any node. Its time must lie beyond the current window.
inline void Partition::post(Picoseconds time, Node node, std::uint32_t key, const Packet& packet) {
  if (!net_.event_owner.empty()) node = net_.event_owner[node];
  events_for(net_.partition_of[node], time).append(time, node, key, packet);
}

/// Queues an event for the current node, which may fall within the current window.
[[gnu::always_inline]] inline void Partition::schedule(Picoseconds time, EventType type, std::uint32_t subject) {
  const std::uint32_t key = Event::key_of(type, subject);
  if (time - window_start_ >= net_.window_length) {
    calendar_.events_at(time).append(time, node_, key, no_packet);
    return;
  }
  agenda_.insert(static_cast<std::uint64_t>(time - window_start_) << 32 | key);
}

/// Returns the link that a packet takes from the node that it has reached, and advances its route.
[[gnu::always_inline]] inline LinkId Partition::forward(LinkId ingress, Packet& packet) {
  const Node node = net_.event_owner.empty() ? node_ : fabric_.source(ingress);
  if (net_.is_adaptive && packet.scale_out)
    return router_.forward(node, packet, now_, random_draw(ingress, Draw::route));
  return net_.timeline.forward(node, packet);
}

/// Takes space in the shared buffer for a packet that is bound for `link`, which may trigger PFC. Returns false if the
/// packet is dropped.
[[gnu::always_inline]] inline bool Partition::enter_shared_buffer(LinkId ingress, LinkId link, const Packet& packet) {
  const bool was_pausing = net_.buffers.is_pausing(ingress);
  if (!net_.buffers.admit(node_, ingress, packet.bytes + links_[ingress].header, ports_[link].queued_bytes)) {
    count(link, &Congestion::drops);
    return false;
  }
  if (net_.buffers.is_pausing(ingress) != was_pausing) update_pfc(ingress);
  return true;
}

[[gnu::always_inline]] inline void Partition::leave_shared_buffer(LinkId ingress, const Packet& packet) {
  const bool was_pausing = net_.buffers.is_pausing(ingress);
  net_.buffers.release(node_, ingress, packet.bytes + links_[ingress].header);
  if (net_.buffers.is_pausing(ingress) != was_pausing) update_pfc(ingress);
}

/// Frees the space that a data packet has held at this node, as of `when`.
[[gnu::always_inline]] inline void Partition::leave_buffer(VcId ingress, const Packet& packet, Picoseconds when) {
  if (const LinkId link = ingress >> net_.vc_bits; links_[link].credited) {
    return_credit(ingress, when);
  } else if (!net_.output_queues) {
    leave_shared_buffer(link, packet);
  }
}

/// Schedules a `wake` event for when the link has finished sending, unless one is pending.
[[gnu::always_inline]] inline void Partition::wake_when_free(LinkId link) {
  EgressPort& port = ports_[link];
  if (!std::exchange(port.wake_pending, true)) schedule(port.free_at, EventType::wake, link);
}

/// Keeps a link busy for a further time. Returns when the last bit reaches the far end.
[[gnu::always_inline]] inline Picoseconds Partition::occupy(LinkId link, double picoseconds) {
  // Rounded up, so that no link is faster than its rate. The margin keeps an exact quotient from gaining a picosecond.
  const Picoseconds duration = std::max<Picoseconds>(1, static_cast<Picoseconds>(picoseconds + 0.999999));
  EgressPort& port = ports_[link];
  port.free_at = std::max(port.free_at, now_) + duration;
  port.busy += duration;
  return port.free_at + links_[link].latency;
}

/// Occupies a link for the time that `wire_bytes` take at the rate that faults leave it.
[[gnu::always_inline]] inline Picoseconds Partition::serialize(LinkId link, std::uint32_t wire_bytes) {
  double picoseconds = wire_bytes * links_[link].picoseconds_per_byte;
  if (net_.has_faults) [[unlikely]]
    picoseconds /= share_of_rate(link);
  return occupy(link, picoseconds);
}

/// Sends a packet once the link is free: spends its credit, if it needs one, and posts its arrival.
[[gnu::always_inline]] inline void Partition::transmit(LinkId link, const Packet& packet) {
  if (net_.train > 1) [[unlikely]] {
    transmit_train(link, packet);
    return;
  }
  const LinkParameters& parameters = links_[link];
  std::uint32_t wire_bytes = parameters.header;
  if (packet.kind == PacketKind::data) {
    wire_bytes += packet.bytes;
    ports_[link].bytes += packet.bytes;
    if (parameters.credited) --net_.vc(link, packet.vc).credits;
    ++counters_.packet_hops;
  }
  const Picoseconds arrival = serialize(link, wire_bytes);
  events_for(parameters.partition, arrival).append(arrival, parameters.target, parameters.arrival_key, packet);
}

}  // namespace podsim
