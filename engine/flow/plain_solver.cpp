

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>

#include "engine/flow/rate_solver.h"

namespace podsim {
namespace {

/// Levels this close count as one, so that rounding does not split a tie into many rounds.
constexpr double tie = 1 + 1e-12;

class PlainSolver final : public RateSolver {
 public:
  explicit PlainSolver(std::size_t constraints) : constraint_count_(constraints) {}

  void add(std::uint32_t variable, Demand demand) override { demands_.emplace(variable, demand); }
  void remove(std::uint32_t variable) override { demands_.erase(variable); }
  std::span<const Change> solve() override;

 private:
  struct Constraint {
    double left = 1;
    double rising = 0;  // the amounts of the variables that still rise
  };

  std::vector<Share> fill(std::span<const Demand> demands);
  double level_of(std::uint32_t constraint) const;
  double lowest_level(std::span<const Demand> demands, const std::vector<std::size_t>& rising);

  std::size_t constraint_count_;
  std::vector<Constraint> constraints_;  // empty until two variables meet
  std::map<std::uint32_t, Demand> demands_;
  std::vector<Change> changes_;
};

std::span<const RateSolver::Change> PlainSolver::solve() {
  std::vector<Demand> demands;
  changes_.clear();
  for (const auto& entry : demands_) {
    demands.push_back(entry.second);
    changes_.push_back({entry.first, {entry.second.cap, {}}});
  }
  const auto fits = [&](const Use& use) { return use.amount * demands[0].cap <= tie; };
  if (demands.empty() || (demands.size() == 1 && std::ranges::all_of(demands[0].uses, fits))) return changes_;
  const std::vector<Share> shares = fill(demands);
  for (std::size_t index = 0; index < shares.size(); ++index) changes_[index].share = shares[index];
  return changes_;
}

double PlainSolver::level_of(std::uint32_t constraint) const {
  return std::max(0.0, constraints_[constraint].left) / constraints_[constraint].rising;
}

/// Sums afresh, since subtracting a large amount from a sum would leave noise in place of the small ones.
double PlainSolver::lowest_level(std::span<const Demand> demands, const std::vector<std::size_t>& rising) {
  const auto for_each_use = [&](const auto& action) {
    for (const std::size_t index : rising) std::ranges::for_each(demands[index].uses, action);
  };
  double lowest = std::numeric_limits<double>::infinity();
  for_each_use([&](const Use& use) { constraints_[use.constraint].rising = 0; });
  for_each_use([&](const Use& use) { constraints_[use.constraint].rising += use.amount; });
  for_each_use([&](const Use& use) { lowest = std::min(lowest, level_of(use.constraint)); });
  return lowest;
}

std::vector<Share> PlainSolver::fill(std::span<const Demand> demands) {
  constraints_.resize(constraint_count_);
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

}  // namespace

std::unique_ptr<RateSolver> make_plain_solver(std::size_t constraints) {
  return std::make_unique<PlainSolver>(constraints);
}

}  // namespace podsim
