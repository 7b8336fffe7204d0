#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace podsim {

/// The bytes that a seat has of the round it waits for, and of later ones: spraying lets packets overtake, and one
/// input of a pipeline can run far ahead of another.
class Reassembly {
 public:
  void add(std::uint32_t rounds_ahead, std::uint64_t bytes) {
    if (rounds_ahead == 0) {
      current_ += bytes;
      return;
    }
    if (later_.size() < first_later_ + rounds_ahead) later_.resize(first_later_ + rounds_ahead);
    later_[first_later_ + rounds_ahead - 1] += bytes;
  }

  /// Moves on to the next round if this one has all its bytes.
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
  std::uint64_t current_ = 0;
  std::vector<std::uint64_t> later_;
  std::size_t first_later_ = 0;
};

}  // namespace podsim
