// A value for each ordered pair of the blocks of a direct-connect network.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace podsim {

/// The most blocks of a direct-connect network. Its paths grow as the cube of that number.
inline constexpr std::uint32_t most_blocks = 128;

template <typename Value>
class BlockMatrix {
 public:
  BlockMatrix() = default;
  explicit BlockMatrix(std::uint32_t blocks) : blocks_(blocks), values_(std::size_t{blocks} * blocks) {}

  std::uint32_t blocks() const { return blocks_; }

  Value& operator()(std::uint32_t from, std::uint32_t to) { return values_[std::size_t{from} * blocks_ + to]; }
  Value operator()(std::uint32_t from, std::uint32_t to) const { return values_[std::size_t{from} * blocks_ + to]; }

  /// The values by `from * blocks + to`.
  std::span<Value> values() { return values_; }
  std::span<const Value> values() const { return values_; }

  bool operator==(const BlockMatrix&) const = default;

 private:
  std::uint32_t blocks_ = 0;
  std::vector<Value> values_;
};

/// Calls `visit(from, to)` for each ordered pair of different blocks.
template <typename Visit>
void for_each_ordered_pair(std::uint32_t blocks, const Visit& visit) {
  for (std::uint32_t from = 0; from < blocks; ++from) {
    for (std::uint32_t to = 0; to < blocks; ++to) {
      if (from != to) visit(from, to);
    }
  }
}

/// Calls `visit(low, high)` once for each pair of different blocks.
template <typename Visit>
void for_each_unordered_pair(std::uint32_t blocks, const Visit& visit) {
  for (std::uint32_t low = 0; low < blocks; ++low) {
    for (std::uint32_t high = low + 1; high < blocks; ++high) visit(low, high);
  }
}

// The diagonal of each is zero.
using BlockDemand = BlockMatrix<double>;           // the bytes that one block sends to another
using BlockCapacities = BlockMatrix<double>;       // the rate from one block to another, in healthy circuits
using CircuitCounts = BlockMatrix<std::uint32_t>;  // symmetric, since a circuit carries both directions

}  // namespace podsim
