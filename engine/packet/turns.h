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

class Turns {
 public:
  explicit Turns(std::size_t tasks) : claims_(tasks), left_(tasks) {}

  /// Every thread calls this. `work(task)` runs once a turn for each task, and then `go_on()` once. Neither may throw.
  template <typename Work, typename GoOn>
  void take(std::size_t thread, const Work& work, const GoOn& go_on) {
    const std::size_t tasks = claims_.size();
    if (tasks == 1) {
      do {
        work(0);
      } while (go_on());
      return;
    }
    for (std::uint32_t turn = turn_; !over_; turn = wait_past(turn)) {
      for (std::size_t step = 0; step < tasks; ++step) {
        const std::size_t task = (thread + step) % tasks;
        std::atomic<std::uint32_t>& claim = claims_[task].turn;
        if (std::uint32_t unclaimed = turn; claim != turn || !claim.compare_exchange_strong(unclaimed, turn + 1))
          continue;
        work(task);
        if (--left_ > 0) continue;
        left_ = tasks;
        over_ = !go_on();
        ++turn_;
        turn_.notify_all();
      }
    }
  }

 private:
  struct alignas(64) Claim {
    std::atomic<std::uint32_t> turn = 0;  // the first in which it has not been taken
  };

  std::uint32_t wait_past(std::uint32_t turn) const {
    const auto give_up = std::chrono::steady_clock::now() + std::chrono::microseconds(200);
    while (turn_ == turn) {
      if (std::chrono::steady_clock::now() > give_up) turn_.wait(turn);
      std::this_thread::yield();
    }
    return turn_;
  }

  std::vector<Claim> claims_;
  alignas(64) std::atomic<std::size_t> left_;
  alignas(64) std::atomic<std::uint32_t> turn_ = 0;
  std::atomic<bool> over_ = false;
};

}  // namespace podsim
