// Lets threads work through turns together, where a turn is a fixed set of tasks.
//
// A barrier would wait for every thread, and so for one that another process has pushed off its core. Here a turn ends
// when its tasks are done, by whoever is there: each thread takes its own task and then any that is left. Idle threads
// yield briefly and then sleep, since spinning alone starves the others and sleeping alone costs more than a short
// turn.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <thread>
#include <vector>

namespace podsim {

class WindowBarrier {
 public:
  explicit WindowBarrier(std::size_t partitions) : claims_(partitions), unfinished_(partitions) {}

  /// Every thread calls this. `work(task)` runs once a turn for each task, and then `go_on()` once. Neither may throw.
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
  struct alignas(64) Claim {
    std::atomic<std::uint32_t> epoch = 0;  // the first in which it has not been taken
  };

  std::uint32_t wait_past(std::uint32_t epoch) const {
    const auto sleep_at = std::chrono::steady_clock::now() + std::chrono::microseconds(200);
    while (epoch_ == epoch) {
      if (std::chrono::steady_clock::now() > sleep_at) epoch_.wait(epoch);
      std::this_thread::yield();
    }
    return epoch_;
  }

  std::vector<Claim> claims_;
  alignas(64) std::atomic<std::size_t> unfinished_;
  alignas(64) std::atomic<std::uint32_t> epoch_ = 0;
  std::atomic<bool> finished_ = false;
};

}  // namespace podsim
