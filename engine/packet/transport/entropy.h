// How an Ultra Ethernet sender picks each packet's entropy: one of 256 values, which switches hash to a path.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "core/hash.h"
#include "engine/packet/kernel/event.h"

namespace podsim {

/// Oblivious spraying: the entropy of a connection's packet number `count`. Each round takes every value once, in a new
/// order.
inline std::uint8_t oblivious_entropy(std::uint64_t connection_seed, std::uint32_t count) {
  const std::uint64_t round = hash(connection_seed, count >> 8);
  return static_cast<std::uint8_t>(count * (round >> 8 | 1) + round);
}

/// Recycled entropy packet spraying (REPS), for one connection. It reuses the entropies of packets that met no
/// congestion, and explores at random when it has none.
class Reps {
 public:
  /// Returns the next packet's entropy, which is `random` if there is none to reuse.
  std::uint8_t next(std::uint8_t random, Picoseconds now) {
    if (frozen_until_ != 0 && now >= frozen_until_) *this = Reps{16};
    if (to_explore_ > 0) {
      --to_explore_;
      return random;
    }
    if (unused_ > 0) return good_[(kept_ - unused_--) % size];
    if (frozen_until_ == 0 || kept_ == 0) return random;
    return good_[cycle_++ % std::min(kept_, size)];
  }

  /// Keeps the entropy of an unmarked ACK, or of a packet that only the last hop trimmed.
  void recycle(std::uint8_t entropy) {
    good_[kept_++ % size] = entropy;
    unused_ = std::min(unused_ + 1, size);
  }

  /// A timeout may mean a dead path, so for 10 ms only the entropies that are known to be good are used.
  void on_timeout(Picoseconds now) {
    if (frozen_until_ == 0) frozen_until_ = now + 10'000'000'000;
  }

  explicit Reps(std::uint8_t to_explore = 0) : to_explore_(to_explore) {}

 private:
  static constexpr std::uint32_t size = 8;

  std::array<std::uint8_t, size> good_{};  // a ring of the last entropies that were recycled
  std::uint32_t kept_ = 0;                 // how many have been recycled in all
  std::uint32_t unused_ = 0;               // how many of the newest have not been reused
  std::uint8_t cycle_ = 0;                 // the next to use while frozen
  std::uint8_t to_explore_;                // packets that still go at random after a freeze
  Picoseconds frozen_until_ = 0;
};

}  // namespace podsim
