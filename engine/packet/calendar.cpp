#include "engine/packet/calendar.h"

#include <algorithm>

namespace podsim {

std::vector<Event>& Calendar::bucket(Window window) {
  const auto entry = buckets_.try_emplace(window);
  if (entry.second && !spare_.empty()) {
    entry.first->second = std::move(spare_.back());
    spare_.pop_back();
  }
  return entry.first->second;
}

/// Groups the window's events by node, with a counting sort.
void Calendar::open(Window window) {
  open_.clear();
  spare_.push_back(std::exchange(open_, std::move(buckets_.begin()->second)));
  buckets_.erase(buckets_.begin());
  shortcuts_[window % shortcuts_.size()] = {};

  nodes_.clear();
  for (const Event& event : open_) {
    if (places_[event.node]++ == 0) nodes_.push_back(event.node);
  }
  std::uint32_t total = 0;
  for (const Node node : nodes_) total += std::exchange(places_[node], total);

  if (due_.size() < open_.size()) due_.resize(open_.size());
  const Picoseconds start = window * window_length_;
  for (const Event& event : open_) {
    due_[places_[event.node]++] = {static_cast<std::uint64_t>(event.time - start) << 32 | event.key, &event.packet};
  }
}

std::span<const Due> Calendar::sorted(std::uint32_t first, std::uint32_t end) {
  const std::span events = std::span(due_).subspan(first, end - first);
  std::sort(events.begin(), events.end(), [](const Due& one, const Due& other) { return one.order < other.order; });
  return events;
}

}  // namespace podsim
