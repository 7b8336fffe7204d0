// The packet engine's basic types: packets, and the events that carry them and everything else that happens.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "topology/network.h"

namespace podsim {

/// A simulated time or duration.
using Picoseconds = std::int64_t;

inline constexpr Picoseconds never = std::numeric_limits<Picoseconds>::max();

/// The index of an Endpoint (endpoint_table.h): one node's sender or receiver in one team of one stage.
using EndpointId = std::uint32_t;

/// Data, the header of a trimmed data packet, a transport's replies (ACK, NAK and the congestion notification packet,
/// CNP), and PFC's pause (XOFF) and resume (XON).
enum class PacketKind : std::uint8_t { data, trimmed, ack, nak, cnp, xoff, xon };

/// A packet in flight. It travels either between two endpoints or, under a transport, on a queue pair of two NICs.
struct Packet {
  std::uint32_t receiver = 0;  // the receiving endpoint; under a transport, the queue pair

  /// Under a transport, the packet sequence number (PSN), and otherwise the round that the packet belongs to. RoCE's
  /// replies carry the PSN that the receiver expects next, and Ultra Ethernet's that of the packet that they answer.
  std::uint32_t psn = 0;

  /// The payload of data, without the header. An ACK of Ultra Ethernet has the count of packets received here.
  std::uint32_t bytes = 0;

  std::uint8_t vc = 0;            // the virtual channel that the packet uses on its current link
  std::uint8_t fabric_state = 0;  // the FabricTimeline state in which the packet was routed
  std::uint8_t entropy = 0;       // under Ultra Ethernet, the value that switches hash; replies echo it
  PacketKind kind : 3;            // `Packet{}` is data; g++ 12 refuses an initializer for a bit-field of an enum
  bool scale_out : 1 = false;     // whether the route is the scale-out network's, which may cross scale-up links too
  bool ecn_ce : 1 = false;        // whether a switch has marked it with ECN's "congestion experienced"

  // These three are Ultra Ethernet's. Replies echo them and the mark.
  bool ack_request : 1 = false;
  bool resent : 1 = false;
  bool trimmed_at_last_hop : 1 = false;

  /// The rest of the path. It is the last member, so that copying a packet does not stall on the store that has just
  /// advanced the route.
  Route route = 0;

  Tier tier() const { return scale_out ? Tier::scale_out : Tier::scale_up; }
};

/// The packet of an event that carries none.
inline constexpr Packet no_packet{};

/// What an event reports. Events at one node and time are handled in this order, and then by subject.
enum class EventType : std::uint8_t {
  credit,   // a credit or a PFC frame has come back to a sender; the subject is the sender's virtual channel
  arrival,  // a packet has arrived; the subject is the receiving node's own link back to the sender
  local,    // a LocalEvent is due; the subject is LocalEvent::subject()
  wake,     // a link has finished serializing a packet; the subject is the link
};

/// What a LocalEvent reports. The event's id names the task, endpoint, queue pair or link concerned.
enum class LocalEventKind : std::uint8_t {
  task_start,          // a task's dependencies and its wait are over
  round_ready,         // an endpoint may send another round
  send_slot,           // an endpoint's wait for a send rate or for a dead link is over
  chunk_credit,        // the endpoint of a pipeline edge learns that its receiver can buffer another round
  retransmit_timeout,  // a queue pair's retransmission timer may have expired
  nic_ready,           // the NIC may have a packet for a link again
  task_end,            // a task that a stage barrier waits for has ended
};

/// How many low bits of a subject hold a LocalEvent's id. The bits above hold its kind.
inline constexpr int local_id_bits = 27;

/// A timer or a signal for a node's tasks, endpoints or NIC, as opposed to an event on a link.
struct LocalEvent {
  Picoseconds time;
  LocalEventKind kind;
  std::uint32_t id;

  std::uint32_t subject() const { return static_cast<std::uint32_t>(kind) << local_id_bits | id; }
};
using LocalEvents = std::vector<LocalEvent>;

/// Something that happens at one node at one time. Its key packs an EventType above a subject, which is the id of one
/// of the node's own links, virtual channels, tasks, endpoints or queue pairs. Those ids rise in port and stage order
/// at every chip alike, so ties break the same way in a folded run.
struct Event {
  static constexpr int subject_bits = 30;

  Picoseconds time = 0;
  Node node = 0;
  std::uint32_t key = 0;
  Packet packet{};

  static std::uint32_t key_of(EventType type, std::uint32_t subject) {
    return static_cast<std::uint32_t>(type) << subject_bits | subject;
  }
  static EventType type_of(std::uint32_t key) { return static_cast<EventType>(key >> subject_bits); }
  static std::uint32_t subject_of(std::uint32_t key) { return key % (1U << subject_bits); }

  bool is(LocalEventKind kind) const {
    return type_of(key) == EventType::local && static_cast<LocalEventKind>(subject_of(key) >> local_id_bits) == kind;
  }
};

/// A growing array of events. Unlike std::vector::push_back, `append` keeps its arguments in registers, because the
/// rare call that grows the array does not take them.
class EventList {
 public:
  EventList() = default;
  EventList(const EventList&) = delete;
  EventList(EventList&& other) noexcept { swap(other); }
  EventList& operator=(const EventList&) = delete;
  EventList& operator=(EventList&& other) noexcept {
    swap(other);
    return *this;
  }
  ~EventList() = default;

  void swap(EventList& other) noexcept {
    events_.swap(other.events_);
    std::swap(end_, other.end_);
    std::swap(limit_, other.limit_);
  }

  [[gnu::always_inline]] void append(Picoseconds time, Node node, std::uint32_t key, const Packet& packet) {
    if (end_ == limit_) [[unlikely]]
      grow();
    Event& event = *end_++;
    event.time = time;
    event.node = node;
    event.key = key;
    event.packet = packet;
  }

  std::span<Event> events() { return {events_.data(), end_}; }
  std::span<const Event> events() const { return {events_.data(), end_}; }
  std::size_t capacity() const { return events_.size(); }
  void clear() { end_ = events_.data(); }

  /// Moves the events for which `chosen` is true to the end of `taken`.
  template <typename Predicate>
  void extract(const Predicate& chosen, std::vector<Event>& taken) {
    Event* kept = events_.data();
    for (const Event& event : events()) (chosen(event) ? taken.emplace_back() : *kept++) = event;
    end_ = kept;
  }

 private:
  [[gnu::noinline]] void grow() {
    const std::size_t size = events_.size();
    events_.resize(2 * size + 2);
    end_ = events_.data() + size;
    limit_ = events_.data() + events_.size();
  }

  std::vector<Event> events_;
  Event* end_ = nullptr;    // of the events that have been appended
  Event* limit_ = nullptr;  // the end of `events_`
};

}  // namespace podsim
