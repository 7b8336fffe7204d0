// Turns fractions of circuits into whole ones, within each block's ports.
#pragma once

#include <cstdint>
#include <vector>

#include "topology/engineering/block_matrix.h"

namespace podsim {

using CircuitFractions = BlockMatrix<double>;  // symmetric

/// Circuits that are added step by step. No step takes a block past its ports, or a pair below its starting count.
class CircuitRounding {
 public:
  CircuitRounding(CircuitCounts start, std::uint32_t ports);

  const CircuitCounts& circuits() const { return circuits_; }

  /// Gives each circuit to the pair that is furthest below its fraction, until none is below it or has the ports.
  void round(const CircuitFractions& wanted);

  /// The same for whole numbers, without moving any circuit.
  void fill_up_to(const CircuitCounts& wanted);

  /// Gives each circuit to the pair whose circuits carry the most. With `until_stuck`, it stops when that pair has no
  /// ports left, which is the optimum for direct paths. Otherwise it goes on until no two blocks have a free port.
  void relieve(const CircuitFractions& loads, bool until_stuck);

  /// Gives a circuit to each pair that has `demand` either way and no path, heaviest first. If `demand` is null, it
  /// does so for all pairs.
  void join(const BlockDemand* demand, bool transit);

 private:
  bool has_ports(std::uint32_t one, std::uint32_t other) const { return free_[one] > 0 && free_[other] > 0; }
  void add(std::uint32_t one, std::uint32_t other, int count);

  /// Adds circuits in the order of `priority(low, high)`, while that is positive.
  template <typename Priority>
  void deal(const Priority& priority, bool until_stuck);

  /// Splits a circuit (c, d) into (one, c) and (other, d), if that brings the counts closer to the fractions.
  bool split_circuit(const CircuitFractions& wanted, std::uint32_t one, std::uint32_t other);

  CircuitCounts start_;
  CircuitCounts circuits_;
  std::vector<int> free_;  // ports, by block
};

}  // namespace podsim
