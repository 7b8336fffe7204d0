// The barrier at which the packet engine's threads meet after each window.
//
// An ordinary barrier would wait for every thread, even one that another process has pushed off its core. This one
// waits for the work instead: in each epoch (one window), a thread runs its own partition and then any that is still
// unclaimed. Idle threads yield briefly and then sleep, since spinning alone starves the others and sleeping alone
// costs more than a short window.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <thread>
#include <vector>

namespace podsim {

/// Runs a fixed number of partitions epoch by epoch, on any number of threads.
class WindowBarrier {
 public:
  explicit WindowBarrier(std::size_t partitions) : claims_(partitions), unfinished_(partitions) {}

  /// Every thread calls this. In each epoch `work(partition)` runs once for each partition, and then `advance()` runs
  /// once, on the thread that finished last. The loop ends when `advance` returns false. Neither function may throw.
  template <typename Work, typename Advance>
  void run(std::size_t thread, const Work& work, const Advance& advance) {
    const std::size_t partitions = claims_.size();
    if (partitions == 1) {
      do {
        work(0);
      } while (advance());
      return;
    }
    for (std::uint32_t epoch = epoch_; !finished_; epoch = wait_past(epoch)) {
      for (std::size_t step = 0; step < partitions; ++step) {
        const std::size_t partition = (thread + step) % partitions;
        std::atomic<std::uint32_t>& claim = claims_[partition].epoch;
        if (std::uint32_t unclaimed = epoch; claim != epoch || !claim.compare_exchange_strong(unclaimed, epoch + 1))
          continue;
        work(partition);
        if (--unfinished_ > 0) continue;
        unfinished_ = partitions;
        finished_ = !advance();
        ++epoch_;
        epoch_.notify_all();
      }
    }
  }

 private:
  /// Lets exactly one thread take a partition in each epoch.
  struct alignas(64) Claim {
    std::atomic<std::uint32_t> epoch = 0;  // the first epoch in which no thread has taken the partition
  };

  /// Blocks until `epoch` is over, and returns the current epoch.
  std::uint32_t wait_past(std::uint32_t epoch) const {
    const auto sleep_at = std::chrono::steady_clock::now() + std::chrono::microseconds(200);
    while (epoch_ == epoch) {
      if (std::chrono::steady_clock::now() > sleep_at) epoch_.wait(epoch);
      std::this_thread::yield();
    }
    return epoch_;
  }

  std::vector<Claim> claims_;                        // by partition
  alignas(64) std::atomic<std::size_t> unfinished_;  // partitions that have not finished this epoch
  alignas(64) std::atomic<std::uint32_t> epoch_ = 0;
  std::atomic<bool> finished_ = false;
};

}  // namespace podsim
