// A min-heap whose keys can be raised or lowered, which std::priority_queue cannot do and Boost's heaps do slowly.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <vector>

namespace podsim {

/// A 4-ary min-heap of ids, each present at most once. Ids index an array, so they should be small.
class IndexedHeap {
 public:
  /// An id with its key.
  struct Entry {
    double key;
    std::uint32_t id;
  };

  bool empty() const { return entries_.empty(); }
  const Entry& top() const { return entries_.front(); }

  /// The smallest key, or infinity if the heap is empty.
  double least() const { return empty() ? std::numeric_limits<double>::infinity() : top().key; }

  bool contains(std::uint32_t id) const { return id < positions_.size() && positions_[id] != absent; }

  /// Inserts an id, or changes its key.
  void set(std::uint32_t id, double key) {
    if (id >= positions_.size()) positions_.resize(id + 1, absent);
    if (positions_[id] == absent) {
      positions_[id] = static_cast<std::uint32_t>(entries_.size());
      entries_.emplace_back();
    }
    sift(positions_[id], {key, id});
  }

  /// Removes an id, if it is present.
  void erase(std::uint32_t id) {
    if (!contains(id)) return;
    const Entry last = entries_.back();
    entries_.pop_back();
    if (last.id != id) sift(positions_[id], last);
    positions_[id] = absent;
  }

 private:
  static constexpr std::uint32_t absent = std::numeric_limits<std::uint32_t>::max();
  static constexpr std::size_t arity = 4;

  void put(std::size_t position, const Entry& entry) {
    entries_[position] = entry;
    positions_[entry.id] = static_cast<std::uint32_t>(position);
  }

  /// Returns the position of the least of the siblings from `first` on. Their order is unpredictable, so it is found by
  /// arithmetic and not by branches.
  std::size_t least_child(std::size_t first) const {
    const auto lesser = [&](std::size_t one, std::size_t other) {
      return one + (other - one) * static_cast<std::size_t>(entries_[other].key < entries_[one].key);
    };
    const std::size_t last = entries_.size() - 1;
    return lesser(lesser(first, std::min(first + 1, last)),
                  lesser(std::min(first + 2, last), std::min(first + 3, last)));
  }

  /// Stores `entry` at `position`, or as far above or below it as the heap's order requires.
  void sift(std::size_t position, Entry entry) {
    for (; position > 0 && entry.key < entries_[(position - 1) / arity].key; position = (position - 1) / arity) {
      put(position, entries_[(position - 1) / arity]);
    }
    for (std::size_t first = arity * position + 1; first < entries_.size(); first = arity * position + 1) {
      const std::size_t child = least_child(first);
      if (entries_[child].key >= entry.key) break;
      put(position, entries_[child]);
      position = child;
    }
    put(position, entry);
  }

  std::vector<Entry> entries_;
  std::vector<std::uint32_t> positions_;  // by id: its index in `entries_`, or `absent`
};

}  // namespace podsim
