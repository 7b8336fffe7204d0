// The circuits between the blocks of a direct-connect network, and the weights of the paths over them.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

namespace podsim {

/// A value for each ordered pair of blocks.
template <typename Value>
class ByBlockPair {
 public:
  ByBlockPair() = default;
  explicit ByBlockPair(std::uint32_t blocks) : blocks_(blocks), values_(std::size_t{blocks} * blocks) {}

  std::uint32_t blocks() const { return blocks_; }
  Value& operator()(std::uint32_t from, std::uint32_t to) { return values_[std::size_t{from} * blocks_ + to]; }
  const Value& operator()(std::uint32_t from, std::uint32_t to) const {
    return values_[std::size_t{from} * blocks_ + to];
  }
  bool operator==(const ByBlockPair&) const = default;

 private:
  std::uint32_t blocks_ = 0;
  std::vector<Value> values_;
};

using CircuitCounts = ByBlockPair<std::uint32_t>;  // the same both ways
using CircuitRates = ByBlockPair<double>;          // in healthy circuits
using BytesBetweenBlocks = ByBlockPair<double>;

/// One path from a block to another, with its share of their traffic.
struct WeightedPath {
  std::uint32_t next;  // the transit block, or the destination itself
  double weight;
};

/// Each pair's weights add up to 1. A pair without demand, or without a path, has none.
using WeightedPaths = ByBlockPair<std::vector<WeightedPath>>;

/// A pair of blocks without weights goes direct. If it has no circuit, it uses every transit path.
struct CircuitPlan {
  CircuitCounts links;
  std::shared_ptr<const WeightedPaths> weights;  // on the healthy circuits; may be null
  BytesBetweenBlocks demand;                     // that the weights were fitted to, and are again after a fault
  std::uint32_t width = 1;                       // the cables of each link; more only where a demand is measured
};

/// Returns circuits that spread each block's ports over the other blocks as evenly as they divide.
CircuitCounts evenly_spread_circuits(std::uint32_t blocks, std::uint32_t ports);

/// Returns whole circuits that carry the demand in about the least time.
CircuitCounts circuits_for_demand(const BytesBetweenBlocks& demand, std::uint32_t ports, bool transit);

/// Returns the weights that carry the demand in the least time, and of those the ones with the least transit.
std::shared_ptr<const WeightedPaths> best_weights(const BytesBetweenBlocks& demand, const CircuitRates& rates);

/// Returns the circuits with the best weights for the demand.
CircuitPlan weighted_plan(const CircuitCounts& circuits, const BytesBetweenBlocks& demand);

/// Returns whether two blocks have a circuit or, with `transit`, each has one to the same third block.
bool are_joined(const CircuitCounts& circuits, std::uint32_t from, std::uint32_t to, bool transit);

}  // namespace podsim
