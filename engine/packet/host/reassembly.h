// Counts the bytes that an endpoint receives, to tell when each round is complete.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace podsim {

/// The bytes received of the current round and of later ones. Later rounds can arrive early because sprayed packets
/// overtake each other, and because one input of a pipeline can run far ahead of another.
class Reassembly {
 public:
  /// Counts bytes of the round that is `rounds_ahead` after the current one.
  void add(std::uint32_t rounds_ahead, std::uint64_t bytes) {
    if (rounds_ahead == 0) {
      current_ += bytes;
      return;
    }
    if (later_.size() < first_later_ + rounds_ahead) later_.resize(first_later_ + rounds_ahead);
    later_[first_later_ + rounds_ahead - 1] += bytes;
  }

  /// Moves on to the next round and returns true, if the current round has all its `bytes`.
  bool take_round(std::uint64_t bytes) {
    if (current_ != bytes) return false;
    current_ = first_later_ < later_.size() ? later_[first_later_++] : 0;
    if (2 * first_later_ > later_.size()) {
      later_.erase(later_.begin(), later_.begin() + static_cast<std::ptrdiff_t>(first_later_));
      first_later_ = 0;
    }
    return true;
  }

 private:
  std::uint64_t current_ = 0;         // bytes received of the current round
  std::vector<std::uint64_t> later_;  // bytes received of each later round, from index `first_later_` on
  std::size_t first_later_ = 0;
};

}  // namespace podsim
