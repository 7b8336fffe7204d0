#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "topology/network.h"

namespace podsim {

using Picoseconds = std::int64_t;
inline constexpr Picoseconds never = std::numeric_limits<Picoseconds>::max();

/// One chip's place in one team of one stage.
using EndpointId = std::uint32_t;

enum class PacketKind : std::uint8_t { data, ack, nak, cnp, xoff, xon };

struct Packet {
  std::uint32_t receiver = 0;     // a seat, or a queue pair if NICs carry it
  std::uint32_t psn = 0;          // its round, or its place in that queue pair
  std::uint32_t bytes = 0;        // payload
  std::uint8_t vc = 0;            // the virtual channel of its current link
  std::uint8_t fabric_state = 0;  // of the fabric, when it was routed
  PacketKind kind = PacketKind::data;
  bool ecn_ce = false;
  Route route = 0;  // last, so that copying a packet does not stall on the store that has just changed it
};

inline constexpr Packet no_packet;

/// Events at one node and time are handled in this order, and then by subject.
enum class EventType : std::uint8_t {
  credit,   // a buffer at the far end of a link's lane has come free, or the far end pauses or resumes the link
  arrival,  // a packet has come in against the link
  local,
  wake,  // the link has finished sending
};

/// What an event of news tells, and about what.
enum class LocalEventKind : std::uint8_t {
  task_start,          // a duty's wait is over
  round_ready,         // a seat may send another round
  send_slot,           // a seat's turn at the send rate has come
  chunk_credit,        // a edge's receiver has room for another round
  retransmit_timeout,  // a queue pair's timer may have run out
  nic_ready,           // the NIC on a link may send again
  task_end,            // a duty that other chips wait for is over
};
inline constexpr int local_id_bits = 27;

/// News that a node has for itself.
struct LocalEvent {
  Picoseconds time;
  LocalEventKind kind;
  std::uint32_t id;

  std::uint32_t subject() const { return static_cast<std::uint32_t>(kind) << local_id_bits | id; }
};
using LocalEvents = std::vector<LocalEvent>;

/// The subject is one of the node's own links, lanes, duties, seats or queue pairs. Their ids rise in port and stage
/// order at every chip alike, so ties break the same way in a folded run.
struct Event {
  static constexpr int subject_bits = 30;

  Picoseconds time = 0;
  Node node = 0;
  std::uint32_t key = 0;
  Packet packet;

  static std::uint32_t key_of(EventType type, std::uint32_t subject) {
    return static_cast<std::uint32_t>(type) << subject_bits | subject;
  }
  static EventType type_of(std::uint32_t key) { return static_cast<EventType>(key >> subject_bits); }
  static std::uint32_t subject_of(std::uint32_t key) { return key % (1U << subject_bits); }
};

/// Unlike a vector's, its append keeps the values in registers, since the rare growth does not take them.
class EventList {
 public:
  void append(Picoseconds time, Node node, std::uint32_t key, const Packet& packet) {
    if (size_ == capacity_) [[unlikely]]
      grow();
    events_[size_++] = {time, node, key, packet};
  }

  std::span<const Event> events() const { return {events_.data(), size_}; }
  void clear() { size_ = 0; }

 private:
  [[gnu::noinline]] void grow() { events_.resize(capacity_ = 2 * capacity_ + 2); }

  std::vector<Event> events_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace podsim
