// First-in first-out queues of packets, as linked lists in one pool. Memory then grows with the queued packets rather
// than with the links, and a packet takes the entry that was freed last, which is still in the cache.
#pragma once

#include <cstdint>
#include <limits>
#include <utility>

#include "engine/packet/kernel/event.h"
#include "engine/packet/kernel/huge_pages.h"

namespace podsim {

/// A packet in a queue.
struct alignas(32) QueuedPacket {
  Packet packet{};

  /// For through traffic, the VcId of the ingress. For a node's own data, the endpoint that made the packet.
  std::uint32_t origin = 0;

  std::uint32_t next = 0;  // the next entry of its queue, or of the list of free entries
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
    if (free_ == Queue::none) [[unlikely]]
      grow();
    const std::uint32_t index = free_;
    QueuedPacket& entry = pool_[index];
    free_ = entry.next;
    entry.packet = packet;
    entry.origin = origin;
    entry.next = Queue::none;
    (queue.empty() ? queue.head : pool_[queue.tail].next) = index;
    queue.tail = index;
  }

  [[gnu::always_inline]] void prefetch(const Queue& queue) const {
    if (!queue.empty()) __builtin_prefetch(&pool_[queue.head]);
  }

  /// The payload of all packets in a queue. This reads each of them.
  std::uint64_t bytes_in(const Queue& queue) const {
    std::uint64_t bytes = 0;
    for (std::uint32_t index = queue.head; index != Queue::none; index = pool_[index].next)
      bytes += pool_[index].packet.bytes;
    return bytes;
  }

  /// The last packet of a queue that is not empty.
  QueuedPacket& back(const Queue& queue) { return pool_[queue.tail]; }

  /// Removes the first packet of a queue that is not empty. The reference is valid until the next push.
  [[gnu::always_inline]] QueuedPacket& pop(Queue& queue) {
    const std::uint32_t index = queue.head;
    QueuedPacket& entry = pool_[index];
    queue.head = entry.next;
    entry.next = std::exchange(free_, index);
    prefetch(queue);
    return entry;
  }

 private:
  [[gnu::noinline]] void grow() {
    free_ = static_cast<std::uint32_t>(pool_.size());
    pool_.push_back({.next = Queue::none});
  }

  HugePageVector<QueuedPacket> pool_;
  std::uint32_t free_ = Queue::none;  // the first unused entry
};

}  // namespace podsim
