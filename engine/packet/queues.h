// First-in first-out queues of packets, linked through one pool so that memory follows the packets, not the links.
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "engine/packet/event.h"

namespace podsim {

struct alignas(32) Waiting {
  Packet packet;
  std::uint32_t origin = 0;  // the lane that it came in against, or the seat that made it
  std::uint32_t next = 0;
};

struct Queue {
  static constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();

  std::uint32_t head = none;
  std::uint32_t tail = none;

  bool empty() const { return head == none; }
};

class QueuePool {
 public:
  void push(Queue& queue, const Packet& packet, std::uint32_t origin) {
    if (free_ == Queue::none) {
      free_ = static_cast<std::uint32_t>(pool_.size());
      pool_.push_back({.next = Queue::none});
    }
    const std::uint32_t index = std::exchange(free_, pool_[free_].next);
    pool_[index] = {packet, origin, Queue::none};
    (queue.empty() ? queue.head : pool_[queue.tail].next) = index;
    queue.tail = index;
  }

  [[gnu::always_inline]] void prefetch(const Queue& queue) const {
    if (!queue.empty()) __builtin_prefetch(&pool_[queue.head]);
  }

  /// It lasts until the next push.
  Waiting& pop(Queue& queue) {
    const std::uint32_t index = queue.head;
    queue.head = std::exchange(pool_[index].next, std::exchange(free_, index));
    prefetch(queue);
    return pool_[index];
  }

 private:
  std::vector<Waiting> pool_;
  std::uint32_t free_ = Queue::none;
};

}  // namespace podsim
