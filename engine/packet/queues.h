// First-in first-out queues of packets, in blocks from one pool, so that memory follows the packets rather than the
// links, and a deep queue is read in order.
#pragma once

#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include "engine/packet/event.h"

namespace podsim {

struct alignas(32) QueuedPacket {
  Packet packet;
  std::uint32_t origin = 0;  // the lane that it came in against, or the seat that made it
  std::uint32_t next = 0;    // in a block's last place, the block after it
};

struct Queue {
  static constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();

  std::uint32_t head = none;
  std::uint32_t tail = none;

  bool empty() const { return head == none; }
};

class QueuePool {
 public:
  [[gnu::always_inline]] void push(Queue& queue, const Packet& packet, std::uint32_t origin) {
    if (queue.empty()) {
      queue.head = queue.tail = take_block();
    } else if (ends_block(queue.tail)) {
      const std::uint32_t first = take_block();
      pool_[std::exchange(queue.tail, first)].next = first;
    } else {
      ++queue.tail;
    }
    pool_[queue.tail] = {packet, origin, 0};
  }

  [[gnu::always_inline]] void prefetch(const Queue& queue) const {
    if (!queue.empty()) __builtin_prefetch(&pool_[queue.head]);
  }

  /// It lasts until the next push.
  QueuedPacket& pop(Queue& queue) {
    const std::uint32_t index = queue.head++;
    if (index == queue.tail || ends_block(index)) {
      free_.push_back(index - index % block);
      queue.head = index == queue.tail ? Queue::none : pool_[index].next;
    }
    prefetch(queue);
    return pool_[index];
  }

 private:
  static constexpr std::uint32_t block = 11;  // odd, so that short queues do not all meet in a few sets of the cache

  static bool ends_block(std::uint32_t index) { return index % block == block - 1; }

  [[gnu::noinline]] std::uint32_t take_block() {
    if (free_.empty()) {
      free_.push_back(static_cast<std::uint32_t>(pool_.size()));
      pool_.resize(pool_.size() + block);
    }
    const std::uint32_t first = free_.back();
    free_.pop_back();
    return first;
  }

  std::vector<QueuedPacket> pool_;
  std::vector<std::uint32_t> free_;  // each block's first place
};

}  // namespace podsim
