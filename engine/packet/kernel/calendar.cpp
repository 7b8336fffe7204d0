#include "engine/packet/kernel/calendar.h"

#include <algorithm>
#include <bit>

namespace podsim {
namespace {

/// Sorts events that are nearly in order. Gives up and returns false if they prove to be far from sorted.
bool insertion_sort(std::span<DueEvent> events) {
  std::ptrdiff_t moves_left = 200 + 6 * std::ssize(events);
  for (auto next = events.begin() + 1; next < events.end(); ++next) {
    if (next[-1].order <= next->order) continue;
    const DueEvent moved = *next;
    auto place = next;
    for (; place != events.begin() && place[-1].order > moved.order; --place) *place = place[-1];
    *place = moved;
    moves_left -= next - place;
    if (moves_left < 0) return false;
  }
  return true;
}

}  // namespace

EventList& Calendar::bucket_at(Picoseconds time) {
  const Window window = window_of(time);
  CachedBucket& cached = bucket_cache_[static_cast<std::size_t>(window) % bucket_cache_.size()];
  if (cached.window == window) return *cached.events;
  const auto entry = buckets_.try_emplace(window);
  // Spare buckets are large, so they go only to near windows, which will fill them.
  if (entry.second && !spare_.empty() && window < window_of(next_start_) + 8) {
    entry.first->second = std::move(spare_.back());
    spare_.pop_back();
  }
  cached = {window, &entry.first->second};
  return entry.first->second;
}

/// The bucket of one of the next two windows. If a timer made it long ago, it has no spare's memory, and gets that now.
EventList& Calendar::near_bucket_at(Picoseconds time) {
  EventList& bucket = bucket_at(time);
  if (spare_.empty() || spare_.back().capacity() <= bucket.capacity()) return bucket;
  for (const Event& event : bucket.events()) spare_.back().append(event.time, event.node, event.key, event.packet);
  bucket.swap(spare_.back());
  spare_.pop_back();
  return bucket;
}

/// Moves the window's events to `due_`, grouped by node with a counting sort. Nodes run in order of id, so the events
/// that they post for one time arrive nearly sorted.
void Calendar::open(Window window) {
  open_.clear();
  if (spare_.size() < 8) spare_.push_back(std::move(open_));
  open_ = std::move(buckets_.begin()->second);
  buckets_.erase(buckets_.begin());
  bucket_cache_[static_cast<std::size_t>(window) % bucket_cache_.size()] = {};

  nodes_.clear();
  if (open_.events().size() * 8 < offsets_.size()) {
    for (const Event& event : open_.events()) {
      if (offsets_[event.node]++ == 0) nodes_.push_back(event.node);
    }
    std::ranges::sort(nodes_);
  } else {
    for (const Event& event : open_.events()) ++offsets_[event.node];
    for (Node node = 0; node < offsets_.size(); ++node) {
      if (offsets_[node] != 0) nodes_.push_back(node);
    }
  }
  std::uint32_t total = 0;
  for (const Node node : nodes_) total += std::exchange(offsets_[node], total);

  if (due_.size() < open_.events().size() + lookahead) due_.resize(open_.events().size() + lookahead);
  const Picoseconds start = window * window_length_;
  for (Event& event : open_.events()) {
    due_[offsets_[event.node]++] = {static_cast<std::uint64_t>(event.time - start) << 32 | event.key, &event.packet};
  }
}

/// Sorts one node's range of `due_`. A long range is first spread over about as many bins of time as it has events,
/// which leaves little for the insertion sort.
std::span<const DueEvent> Calendar::sorted(std::uint32_t first, std::uint32_t end) {
  std::span events = std::span(due_).subspan(first, end - first);
  if (events.size() > 24) {
    const auto last_time = static_cast<std::uint64_t>(window_length_ - 1);
    const int shift =
        std::max(0, static_cast<int>(std::bit_width(last_time)) - static_cast<int>(std::bit_width(events.size())));
    bins_.assign((last_time >> shift) + 1, 0);
    for (const DueEvent& due : events) ++bins_[due.order >> (32 + shift)];
    std::uint32_t total = 0;
    for (std::uint32_t& bin : bins_) total += std::exchange(bin, total);
    if (sorted_.size() < events.size() + lookahead) sorted_.resize(events.size() + lookahead);
    for (const DueEvent& due : events) sorted_[bins_[due.order >> (32 + shift)]++] = due;
    std::copy_n(events.data() + events.size(), lookahead, sorted_.data() + events.size());
    events = std::span(sorted_).first(events.size());
  }
  if (!insertion_sort(events)) std::ranges::sort(events, {}, &DueEvent::order);
  return events;
}

}  // namespace podsim
