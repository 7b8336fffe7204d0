#include "topology/engineering/circuit_rounding.h"

#include <algorithm>
#include <queue>
#include <tuple>

#include "core/hash.h"
#include "topology/engineering/circuit_counts.h"

namespace podsim {
namespace {

/// A pair of blocks that waits for a circuit. Ties go by a hash, since the blocks' order would favour the first ones.
struct CircuitClaim {
  double priority;
  std::uint32_t low;
  std::uint32_t high;

  bool operator<(const CircuitClaim& other) const {
    return priority != other.priority ? priority < other.priority : hash(low, high) < hash(other.low, other.high);
  }
};

}  // namespace

CircuitRounding::CircuitRounding(CircuitCounts start, std::uint32_t ports)
    : start_(std::move(start)), circuits_(start_) {
  for (std::uint32_t block = 0; block < start_.blocks(); ++block)
    free_.push_back(static_cast<int>(ports - ports_in_use(start_, block)));
}

void CircuitRounding::add(std::uint32_t one, std::uint32_t other, int count) {
  add_circuits(circuits_, one, other, count);
  free_[one] -= count;
  free_[other] -= count;
}

template <typename Priority>
void CircuitRounding::deal(const Priority& priority, bool until_stuck) {
  std::priority_queue<CircuitClaim> claims;
  const auto claim = [&](std::uint32_t low, std::uint32_t high) { claims.push({priority(low, high), low, high}); };
  for_each_unordered_pair(circuits_.blocks(), claim);
  while (!claims.empty() && claims.top().priority > 0) {
    const CircuitClaim first = claims.top();
    claims.pop();
    if (has_ports(first.low, first.high)) {
      add(first.low, first.high, 1);
      claim(first.low, first.high);
    } else if (until_stuck) {
      return;
    }
  }
}

bool CircuitRounding::split_circuit(const CircuitFractions& wanted, std::uint32_t one, std::uint32_t other) {
  // How the square of a pair's shortage falls if it has `more` circuits.
  const auto gain = [&](std::uint32_t from, std::uint32_t to, int more) {
    const double before = wanted(from, to) - circuits_(from, to);
    return std::max(0.0, before) * before - std::max(0.0, before - more) * (before - more);
  };
  std::tuple<double, std::uint32_t, std::uint32_t> best{1e-6, 0, 0};
  for_each_ordered_pair(circuits_.blocks(), [&](std::uint32_t c, std::uint32_t d) {
    if (circuits_(c, d) == start_(c, d) || c == one || c == other || d == one || d == other) return;
    best = std::max(best, {gain(one, c, 1) + gain(other, d, 1) + gain(c, d, -1), c, d});
  });
  const std::uint32_t c = std::get<1>(best);
  const std::uint32_t d = std::get<2>(best);
  if (c == d) return false;
  add(c, d, -1);
  add(one, c, 1);
  add(other, d, 1);
  return true;
}

void CircuitRounding::round(const CircuitFractions& wanted) {
  deal([&](std::uint32_t low, std::uint32_t high) { return wanted(low, high) - circuits_(low, high) - 1e-6; }, false);
  // A block can be left short with free ports, when all the blocks that it wants are full.
  std::vector<std::uint32_t> short_blocks;
  for (std::uint32_t block = 0; block < circuits_.blocks(); ++block) {
    double shortage = 0;
    for (std::uint32_t other = 0; other < circuits_.blocks(); ++other)
      shortage += wanted(block, other) - circuits_(block, other);
    if (shortage > 0 && free_[block] > 0) short_blocks.push_back(block);
  }
  for (const std::uint32_t one : short_blocks) {
    for (const std::uint32_t other : short_blocks) {
      bool goes_on = one <= other;
      while (goes_on)
        goes_on = free_[one] > (one == other ? 1 : 0) && free_[other] > 0 && split_circuit(wanted, one, other);
    }
  }
}

void CircuitRounding::fill_up_to(const CircuitCounts& wanted) {
  deal([&](std::uint32_t low, std::uint32_t high) { return 1.0 * wanted(low, high) - circuits_(low, high); }, false);
}

void CircuitRounding::relieve(const CircuitFractions& loads, bool until_stuck) {
  // Pairs without a load come last, and share evenly.
  const double least = until_stuck ? 0 : 1e-100;
  deal([&](std::uint32_t low,
           std::uint32_t high) { return (loads(low, high) + least) / (circuits_(low, high) + 1e-12); },
       until_stuck);
}

void CircuitRounding::join(const BlockDemand* demand, bool transit) {
  std::priority_queue<CircuitClaim> claims;
  for_each_unordered_pair(circuits_.blocks(), [&](std::uint32_t low, std::uint32_t high) {
    claims.push({demand == nullptr ? 1 : (*demand)(low, high) + (*demand)(high, low), low, high});
  });
  for (; !claims.empty() && claims.top().priority > 0; claims.pop()) {
    const CircuitClaim& pair = claims.top();
    if (has_ports(pair.low, pair.high) && !are_joined(circuits_, pair.low, pair.high, transit))
      add(pair.low, pair.high, 1);
  }
}

}  // namespace podsim
