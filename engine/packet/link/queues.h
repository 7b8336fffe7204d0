// First-in first-out queues of packets, stored in blocks from one pool. Memory then grows with the queued packets
// rather than with the links, and a deep queue is read in address order.
#pragma once

#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include "engine/packet/kernel/event.h"

namespace podsim {

/// A packet in a queue.
struct alignas(32) QueuedPacket {
  Packet packet{};

  /// For through traffic, the VcId of the ingress. For a node's own data, the endpoint that made the packet.
  std::uint32_t origin = 0;

  std::uint32_t next = 0;  // in a block's last entry, the first entry of the queue's next block
};

/// One queue, as the indices of its first and last packets in a QueuePool.
struct Queue {
  static constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();

  std::uint32_t head = none;
  std::uint32_t tail = none;

  bool empty() const { return head == none; }
};

/// The storage of all queues of one partition.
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

  /// The payload of all packets in a queue. This reads each of them.
  std::uint64_t bytes_in(const Queue& queue) const {
    std::uint64_t bytes = 0;
    for (std::uint32_t index = queue.head; index != Queue::none;) {
      bytes += pool_[index].packet.bytes;
      if (index == queue.tail) break;
      index = ends_block(index) ? pool_[index].next : index + 1;
    }
    return bytes;
  }

  /// The last packet of a queue that is not empty.
  QueuedPacket& back(const Queue& queue) { return pool_[queue.tail]; }

  /// Removes the first packet of a queue that is not empty. The reference is valid until the next push.
  [[gnu::always_inline]] QueuedPacket& pop(Queue& queue) {
    const std::uint32_t index = queue.head++;
    if (index == queue.tail || ends_block(index)) {
      free_.push_back(index - index % block);
      queue.head = index == queue.tail ? Queue::none : pool_[index].next;
    }
    prefetch(queue);
    return pool_[index];
  }

 private:
  /// The entries in a block. The number is odd, so that short queues do not all map to a few cache sets.
  static constexpr std::uint32_t block = 11;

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
  std::vector<std::uint32_t> free_;  // the first entry of each unused block
};

}  // namespace podsim
