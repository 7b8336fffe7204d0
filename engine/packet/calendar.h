// One partition's future events, filed by window.
//
// A window is no longer than any link's latency, so within it no node can affect another. Events are therefore sorted
// only among those of one node, and each node's state is used in one go while it is in cache.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <map>
#include <span>
#include <vector>

#include "engine/packet/event.h"

namespace podsim {

using Window = std::int64_t;
inline constexpr Window no_window = std::numeric_limits<Window>::max();

/// An event of the open window. `order` is its time since the window began, above its key.
struct DueEvent {
  std::uint64_t order;
  const Packet* packet;
};

class Calendar {
 public:
  static constexpr Picoseconds longest_window = Picoseconds{1} << 31;

  /// How far past a node's last event its list may be read, to fetch packets ahead of their use.
  static constexpr std::size_t lookahead = 12;

  Calendar(Picoseconds window_length, std::uint32_t nodes) : window_length_(window_length), offsets_(nodes) {}

  Window window_of(Picoseconds time) const { return time / window_length_; }
  Window next_window() const { return buckets_.empty() ? no_window : buckets_.begin()->first; }

  /// Where an event of that time goes. Most fall in the next two windows, which need no search and no division.
  EventList& events_at(Picoseconds time) {
    const auto ahead = static_cast<std::uint64_t>(time - next_start_);
    if (ahead >= 2 * static_cast<std::uint64_t>(window_length_)) return bucket_at(time);
    const std::size_t index = ahead >= static_cast<std::uint64_t>(window_length_) ? 1 : 0;
    if (near_[index] == nullptr) near_[index] = &bucket_at(time);
    return *near_[index];
  }

  /// Calls `visit(node, events)` for each node with events in the window, with those in order.
  template <typename Visit>
  void drain(Window window, const Visit& visit) {
    next_start_ = (window + 1) * window_length_;
    near_ = {};
    if (next_window() != window) return;
    open(window);
    std::uint32_t first = 0;
    for (const Node node : nodes_) {
      const std::uint32_t end = std::exchange(offsets_[node], 0);
      visit(node, sorted(first, end));
      first = end;
    }
  }

 private:
  struct CachedBucket {
    Window window = no_window;
    EventList* events = nullptr;
  };

  EventList& bucket_at(Picoseconds time);
  void open(Window window);
  std::span<const DueEvent> sorted(std::uint32_t first, std::uint32_t end);

  Picoseconds window_length_;
  Picoseconds next_start_ = 0;
  std::array<EventList*, 2> near_{};
  std::map<Window, EventList> buckets_;
  std::array<CachedBucket, 64> bucket_cache_;
  std::vector<EventList> spare_;

  EventList open_;
  std::vector<Node> nodes_;             // with events in the open window
  std::vector<std::uint32_t> offsets_;  // by node: where its events end in due_
  std::vector<DueEvent> due_;
  std::vector<DueEvent> sorted_;
  std::vector<std::uint32_t> bins_;
};

}  // namespace podsim
