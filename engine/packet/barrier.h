// Spins briefly and then sleeps. Spinning alone collapses when another process takes a core, and sleeping alone costs
// more than a short window's work.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

namespace podsim {

class Barrier {
 public:
  void wait(int threads) {
    if (threads == 1) return;
    const std::uint32_t generation = generation_.load();
    if (arrived_.fetch_add(1) + 1 == threads) {
      arrived_.store(0);
      generation_.fetch_add(1);
      generation_.notify_all();
      return;
    }
    const auto give_up = std::chrono::steady_clock::now() + std::chrono::microseconds(50);
    while (generation_.load() == generation) {
      if (std::chrono::steady_clock::now() > give_up) generation_.wait(generation);
    }
  }

 private:
  alignas(64) std::atomic<int> arrived_ = 0;
  alignas(64) std::atomic<std::uint32_t> generation_ = 0;
};

}  // namespace podsim
