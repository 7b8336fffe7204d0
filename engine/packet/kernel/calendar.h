// The event queue of one partition: a calendar queue with one bucket for each window of simulated time.
//
// A window is no longer than any link's latency, so within it no node can affect another. Events are therefore sorted
// only among those of one node, and each node's state is used in one go while it is in cache.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <map>
#include <span>
#include <vector>

#include "engine/packet/kernel/event.h"

namespace podsim {

/// The number of a window: a time divided by the window length.
using Window = std::int64_t;

inline constexpr Window no_window = std::numeric_limits<Window>::max();

/// An event of the window that is being run.
struct DueEvent {
  /// The sort key: the time since the window began in the high 32 bits, and Event::key in the low 32.
  std::uint64_t order;

  Packet* packet;  // whoever handles the event may change it
};

/// Holds future events by window, and hands out a window's events node by node, in order.
class Calendar {
 public:
  /// The longest window whose times fit in DueEvent::order.
  static constexpr Picoseconds longest_window = Picoseconds{1} << 31;

  /// How many entries past the end of a node's events may be read, to prefetch packets.
  static constexpr std::size_t lookahead = 12;

  Calendar(Picoseconds window_length, std::uint32_t nodes) : window_length_(window_length), offsets_(nodes) {}

  Window window_of(Picoseconds time) const { return time / window_length_; }

  /// The earliest window that has events, or `no_window`.
  Window next_window() const { return buckets_.empty() ? no_window : buckets_.begin()->first; }

  /// The bucket for an event at `time`. Most events fall in the next two windows, which need no search and no division.
  [[gnu::always_inline]] EventList& events_at(Picoseconds time) {
    const auto ahead = static_cast<std::uint64_t>(time - next_start_);
    const auto length = static_cast<std::uint64_t>(window_length_);
    if (ahead < length) [[likely]]
      return near_bucket(near_[0], time);
    return ahead < 2 * length ? near_bucket(near_[1], time) : bucket_at(time);
  }

  /// Removes the window's events, and calls `visit(node, events)` for each node that has any, with its events in order.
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

  /// The time of the first event for which `chosen` is true, or `never`.
  template <typename Predicate>
  Picoseconds earliest(const Predicate& chosen) const {
    Picoseconds time = never;
    for (auto bucket = buckets_.begin(); bucket != buckets_.end() && time == never; ++bucket) {
      for (const Event& event : bucket->second.events()) {
        if (chosen(event)) time = std::min(time, event.time);
      }
    }
    return time;
  }

  /// Makes the events for which `chosen` is true earlier by `lead`. They must stay after the window drained last.
  template <typename Predicate>
  void bring_forward(const Predicate& chosen, Picoseconds lead) {
    std::vector<Event> moved;
    for (auto& bucket : buckets_) bucket.second.extract(chosen, moved);
    for (const Event& event : moved)
      events_at(event.time - lead).append(event.time - lead, event.node, event.key, event.packet);
  }

 private:
  /// The result of a recent look-up in `buckets_`.
  struct CachedBucket {
    Window window = no_window;
    EventList* events = nullptr;
  };

  [[gnu::always_inline]] EventList& near_bucket(EventList*& known, Picoseconds time) {
    if (known == nullptr) [[unlikely]]
      known = &near_bucket_at(time);
    return *known;
  }

  EventList& bucket_at(Picoseconds time);
  EventList& near_bucket_at(Picoseconds time);
  void open(Window window);
  std::span<const DueEvent> sorted(std::uint32_t first, std::uint32_t end);

  Picoseconds window_length_;
  Picoseconds next_start_ = 0;        // the start of the window after the one drained last
  std::array<EventList*, 2> near_{};  // the buckets of that window and the next; null until looked up
  std::map<Window, EventList> buckets_;
  std::array<CachedBucket, 64> bucket_cache_;  // by window, modulo the size
  std::vector<EventList> spare_;               // emptied buckets, kept for their memory

  EventList open_;                      // the events of the window that is being drained
  std::vector<Node> nodes_;             // the nodes that have events in that window, in order
  std::vector<std::uint32_t> offsets_;  // by node: where its events end in `due_`
  std::vector<DueEvent> due_;           // that window's events, grouped by node
  std::vector<DueEvent> sorted_;        // scratch space of `sorted`: one node's events
  std::vector<std::uint32_t> bins_;     // scratch space of `sorted`: the offset of each bin of time
};

}  // namespace podsim
