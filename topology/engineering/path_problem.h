// The linear program behind both traffic and topology engineering.
//
// Each pair's demand is split over its direct path and its paths through one other block. A link is all the circuits
// from one block to another, and its load is the bytes that cross it.
//
//   Given capacities:  minimise t, where  load(i, j) <= t * capacity(i, j).
//   Free circuits:     minimise t, where  load(i, j) <= y(i, j) = y(j, i)  and  sum over j of y(i, j) <= t.
//
// With free circuits and P ports a block, a pair should have P * y(i, j) / t circuits, each of which carries t / P.
// Among the solutions with the least t, the one with the least transit is wanted.
#pragma once

#include <cstdint>
#include <vector>

#include "topology/engineering/block_matrix.h"

namespace podsim {

struct BlockPath {
  std::uint32_t next;  // the block of transit, or the destination itself
  double weight;       // the share of the pair's bytes
};

/// The paths of each pair, by `from * blocks + to`. A pair's weights add up to 1. The list is empty for a pair without
/// demand, and for one that has no path.
using PathWeights = std::vector<std::vector<BlockPath>>;

using LinkLoads = BlockMatrix<double>;

/// The dual variables: what a byte pays to cross each link. Only their ratios matter.
using LinkPrices = BlockMatrix<double>;

struct PathProblem {
  const BlockDemand& demand;          // every pair that has some must have a path
  const BlockCapacities* capacities;  // null if the circuits are free

  std::uint32_t blocks() const { return demand.blocks(); }

  bool has_link(std::uint32_t from, std::uint32_t to) const {
    return from != to && (capacities == nullptr || (*capacities)(from, to) > 0);
  }

  bool has_path(std::uint32_t from, std::uint32_t next, std::uint32_t to) const {
    return has_link(from, next) && (next == to || has_link(next, to));
  }

  /// Returns the t of these loads.
  double time_of(const LinkLoads& loads) const;

  /// Returns the t that the busiest block needs for its own bytes, which no solution beats.
  double block_bound() const;
};

struct PathSolution {
  PathWeights weights;
  LinkPrices prices;  // has no blocks if the solution needed none
  double bound = 0;   // no solution has a lower t
};

/// Sends all demand over direct paths.
PathWeights direct_weights(const BlockDemand& demand);

LinkLoads loads_of(const BlockDemand& demand, const PathWeights& weights);

/// Returns what the demand pays if each pair takes its cheapest path. A link that is missing has an infinite price.
double cheapest_payment(const BlockDemand& demand, const LinkPrices& prices);

}  // namespace podsim
