#pragma once

#include <cstdint>

#include "topology/network.h"

namespace podsim {

using Picoseconds = std::int64_t;

/// One chip's place in one team of one stage.
using SeatId = std::uint32_t;

struct Packet {
  Route route = 0;
  SeatId receiver = 0;
  std::uint32_t round = 0;
  std::uint32_t bytes = 0;  // payload
  std::uint32_t lane = 0;   // the virtual channel of its current link
};

/// Events at one node and time are handled in this order, and then by subject.
enum class EventType : std::uint8_t {
  credit,   // a buffer at the far end of a link's lane has come free
  arrival,  // a packet has come in against the link
  release,  // the seat has news, and may be able to send
  wake,     // the link has finished sending
};

/// What a release tells a seat, in the lowest bits of its subject.
enum class News : std::uint8_t { round, turn, room };
inline constexpr int news_bits = 2;
constexpr std::uint32_t news_for(SeatId seat, News news) {
  return seat << news_bits | static_cast<std::uint32_t>(news);
}

/// The subject is one of the node's own links, lanes or seats. Their ids rise in port and stage order at every chip
/// alike, so ties break the same way in a folded run.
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

}  // namespace podsim
