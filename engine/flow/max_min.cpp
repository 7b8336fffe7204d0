#include "engine/flow/max_min.h"

#include <algorithm>
#include <limits>
#include <numeric>

namespace podsim {
namespace {

/// Levels this close count as one, so that rounding does not split a tie into many rounds.
constexpr double tie = 1 + 1e-12;

}  // namespace

double MaxMin::level_of(std::uint32_t constraint) const {
  return std::max(0.0, constraints_[constraint].left) / constraints_[constraint].rising;
}

/// Sums afresh, since subtracting a large amount from a sum would leave noise in place of the small ones.
double MaxMin::lowest_level(std::span<const Demand> demands, const std::vector<std::size_t>& rising) {
  const auto for_each_use = [&](const auto& action) {
    for (const std::size_t index : rising) std::ranges::for_each(demands[index].uses, action);
  };
  double lowest = std::numeric_limits<double>::infinity();
  for_each_use([&](const Use& use) { constraints_[use.constraint].rising = 0; });
  for_each_use([&](const Use& use) { constraints_[use.constraint].rising += use.amount; });
  for_each_use([&](const Use& use) { lowest = std::min(lowest, level_of(use.constraint)); });
  return lowest;
}

std::vector<Share> MaxMin::solve(std::span<const Demand> demands) {
  for (const Demand& demand : demands) {
    for (const Use& use : demand.uses) constraints_[use.constraint] = {};
  }
  std::vector<Share> shares(demands.size());
  std::vector<std::size_t> rising(demands.size());
  std::iota(rising.begin(), rising.end(), 0);

  while (!rising.empty()) {
    const double level = lowest_level(demands, rising);
    const auto capped = [&](std::size_t index) { return demands[index].cap <= level * tie; };
    // Stopping at a cap leaves more for the rest, so the level must be found again before any constraint is full.
    const bool any_capped = std::ranges::any_of(rising, capped);
    const auto stops = [&](std::size_t index) {
      if (any_capped) {
        shares[index].rate = demands[index].cap;
        return capped(index);
      }
      const auto uses = demands[index].uses;
      const auto full =
          std::ranges::find_if(uses, [&](const Use& use) { return level_of(use.constraint) <= level * tie; });
      if (full != uses.end()) shares[index] = {level, full->constraint};
      return full != uses.end();
    };
    const auto stopped =
        std::stable_partition(rising.begin(), rising.end(), [&](std::size_t index) { return !stops(index); });
    for (auto index = stopped; index != rising.end(); ++index) {
      for (const Use& use : demands[*index].uses) constraints_[use.constraint].left -= use.amount * shares[*index].rate;
    }
    rising.erase(stopped, rising.end());
  }
  return shares;
}

}  // namespace podsim
