// The order in which NICs serve their queue pairs. Each link of a chip serves, round-robin, the queue pairs whose next
// packet leaves by it, so a busy or paused link holds up no other.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <queue>
#include <utility>
#include <vector>

#include "engine/packet/kernel/event.h"
#include "topology/fabric.h"

namespace podsim {

class NicScheduler {
 public:
  static constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();
  static constexpr std::size_t bytes_per_queue_pair = 8;

  NicScheduler() = default;
  explicit NicScheduler(const Fabric& fabric)
      : ports_(fabric.first_links()[fabric.chips()]), held_until_(fabric.chips()) {}

  void reserve(std::size_t queue_pairs) { entries_.reserve(queue_pairs); }
  void resize(std::size_t queue_pairs) { entries_.resize(queue_pairs); }

  /// Whether the queue pair waits at some link, for its turn or for a time.
  bool is_waiting(std::uint32_t qp) const { return entries_[qp].waiting; }

  /// Whether any queue pair waits at the link.
  bool has_work(LinkId link) const { return ports_[link].first != none || !ports_[link].deferred.empty(); }

  /// Puts a queue pair last in the link's turns. Returns whether it is the only one there.
  bool append(LinkId link, std::uint32_t qp) {
    Port& port = ports_[link];
    entries_[qp] = {none, true};
    (port.first == none ? port.first : entries_[port.last].next) = qp;
    port.last = qp;
    return port.first == qp;
  }

  /// Has a queue pair join the link's turns at a later time.
  void defer(LinkId link, std::uint32_t qp, Picoseconds until) {
    entries_[qp].waiting = true;
    ports_[link].deferred.emplace(until, qp);
  }

  /// Stops the chip from sending data before `time`.
  void hold_until(Chip chip, Picoseconds time) { held_until_[chip] = time; }

  /// Removes and returns the queue pair whose turn it is. Returns `none` if there is none yet.
  std::uint32_t take(Chip chip, LinkId link, Picoseconds now) {
    if (now < held_until_[chip]) return none;
    Port& port = ports_[link];
    for (; !port.deferred.empty() && port.deferred.top().first <= now; port.deferred.pop())
      append(link, port.deferred.top().second);
    if (port.first == none) return none;
    entries_[port.first].waiting = false;
    return std::exchange(port.first, entries_[port.first].next);
  }

  /// After `take` has returned `none`, schedules a `nic_ready` event for when it will have more to return.
  void schedule_wake(Chip chip, LinkId link, Picoseconds now, LocalEvents& scheduled) {
    if (!has_work(link)) return;
    Port& port = ports_[link];
    const Picoseconds when = now < held_until_[chip] ? held_until_[chip] : port.deferred.top().first;
    if (port.wake_at <= now || when < port.wake_at)
      scheduled.push_back({port.wake_at = when, LocalEventKind::nic_ready, link});
  }

 private:
  struct Entry {
    std::uint32_t next = none;  // in its link's round-robin list
    bool waiting = false;
  };

  /// The time at which a queue pair may send again, and that queue pair.
  using Deferred = std::pair<Picoseconds, std::uint32_t>;

  /// The queue pairs that wait for one link.
  struct alignas(64) Port {
    std::uint32_t first = none;  // the head of the round-robin list
    std::uint32_t last = none;   // the tail of that list
    Picoseconds wake_at = 0;     // the time of the `nic_ready` event that was scheduled last
    std::priority_queue<Deferred, std::vector<Deferred>, std::greater<>> deferred;
  };

  std::vector<Entry> entries_;           // by queue pair
  std::vector<Port> ports_;              // by link, for the chips' links
  std::vector<Picoseconds> held_until_;  // by chip: the time before which its send rate allows no data
};

}  // namespace podsim
