// The batch rate solver: progressive filling from scratch, on only the constraints that matter.
//
// A constraint matters only if its variables would overfill it at their caps. Among constraints that have the same
// amounts of the same variables, one represents all. On a pod whose links are loaded alike, that leaves a handful out
// of millions.
#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <map>
#include <numeric>
#include <utility>

#include "core/hash.h"
#include "engine/flow/rate_solver.h"

namespace podsim {
namespace {

/// Levels this close count as one, so that rounding does not split a tie into many rounds.
constexpr double level_tie = 1 + 1e-12;

/// The textbook algorithm: all rates rise together to a common level, and each stops at its cap or at a saturated
/// constraint. The demands must number their constraints from 0, and the shares' limits use those numbers.
class ProgressiveFilling {
 public:
  ProgressiveFilling(std::span<const Demand> demands, std::size_t constraints)
      : demands_(demands), constraints_(constraints) {}

  std::vector<Share> run();

 private:
  struct Constraint {
    double left = 1;    // the capacity that the stopped variables leave
    double rising = 0;  // the amounts of the variables that still rise
  };

  double level_of(std::uint32_t constraint) const {
    return std::max(0.0, constraints_[constraint].left) / constraints_[constraint].rising;
  }
  double lowest_level(const std::vector<std::size_t>& rising);

  std::span<const Demand> demands_;
  std::vector<Constraint> constraints_;
};

/// The level at which the next constraint saturates. The amounts are summed afresh, since subtracting a large amount
/// from a sum would leave noise in place of the small ones.
double ProgressiveFilling::lowest_level(const std::vector<std::size_t>& rising) {
  for (Constraint& constraint : constraints_) constraint.rising = 0;
  for (const std::size_t index : rising) {
    for (const Use& use : demands_[index].uses) constraints_[use.constraint].rising += use.amount;
  }
  double lowest = std::numeric_limits<double>::infinity();
  for (std::uint32_t constraint = 0; constraint < constraints_.size(); ++constraint) {
    if (constraints_[constraint].rising > 0) lowest = std::min(lowest, level_of(constraint));
  }
  return lowest;
}

std::vector<Share> ProgressiveFilling::run() {
  std::vector<Share> shares(demands_.size());
  std::vector<std::size_t> rising(demands_.size());
  std::iota(rising.begin(), rising.end(), 0);

  while (!rising.empty()) {
    const double level = lowest_level(rising);
    const auto capped = [&](std::size_t index) { return demands_[index].cap <= level * level_tie; };
    // Stopping at a cap leaves more for the rest, so the level must be found again before any constraint is full.
    const bool any_capped = std::ranges::any_of(rising, capped);
    const auto stops = [&](std::size_t index) {
      if (any_capped) {
        shares[index].rate = demands_[index].cap;
        return capped(index);
      }
      const auto uses = demands_[index].uses;
      const auto full =
          std::ranges::find_if(uses, [&](const Use& use) { return level_of(use.constraint) <= level * level_tie; });
      if (full != uses.end()) shares[index] = {level, full->constraint};
      return full != uses.end();
    };
    const auto stopped =
        std::stable_partition(rising.begin(), rising.end(), [&](std::size_t index) { return !stops(index); });
    for (auto index = stopped; index != rising.end(); ++index) {
      for (const Use& use : demands_[*index].uses)
        constraints_[use.constraint].left -= use.amount * shares[*index].rate;
    }
    rising.erase(stopped, rising.end());
  }
  return shares;
}

class BatchSolver final : public RateSolver {
 public:
  explicit BatchSolver(std::size_t constraints) : constraint_count_(constraints) {}

  void add(std::uint32_t variable, Demand demand) override {
    variables_.emplace(variable, Variable{demand, mix(variable)});
  }

  void remove(std::uint32_t variable) override {
    const auto gone = variables_.find(variable);
    if (gone->second.counted) count(gone->second, false);
    variables_.erase(gone);
  }

  std::span<const Change> solve() override {
    changes_.clear();
    const bool alone =
        variables_.size() == 1 && !variables_.begin()->second.counted && fits(variables_.begin()->second.demand);
    for (auto& entry : variables_) {
      if (!entry.second.solved) changes_.push_back({entry.first, {entry.second.demand.cap, {}}});
      entry.second.solved = true;
      if (!alone && !entry.second.counted) count(entry.second, true);
    }
    if (std::exchange(contention_changed_, false)) solve_contended();
    return changes_;
  }

 private:
  struct Variable {
    Demand demand;
    std::uint64_t hash_key;  // its part in the constraints' signatures
    bool solved = false;     // whether a share has been returned for it
    bool counted = false;    // whether it is in `loads_`, which a lone variable does not need
  };

  /// The demand on one constraint. Both members are exact integer sums, so they do not depend on which variables have
  /// come and gone.
  struct ConstraintLoad {
    std::uint64_t wanted = 0;     // the use with all variables at their caps, in units of 2^-40 of the capacity
    std::uint64_t signature = 0;  // a hash of the variables and their amounts

    bool overfull() const { return wanted > (1ULL << 40); }
  };

  /// Whether a variable alone can run at its cap.
  static bool fits(const Demand& demand) {
    return std::ranges::all_of(demand.uses, [&](const Use& use) { return use.amount * demand.cap <= level_tie; });
  }

  /// Adds a variable to the loads of its constraints if `in`, and otherwise takes it out.
  void count(Variable& variable, bool in) {
    loads_.resize(constraint_count_);
    variable.counted = in;
    for (const Use& use : variable.demand.uses) {
      ConstraintLoad& load = loads_[use.constraint];
      const auto wanted = static_cast<std::uint64_t>(
          static_cast<std::int64_t>(std::min(use.amount * variable.demand.cap, 2.0) * 0x1p40));
      const std::uint64_t signature = mix(variable.hash_key ^ std::bit_cast<std::uint64_t>(use.amount));
      contention_changed_ |= load.overfull();
      load = in ? ConstraintLoad{load.wanted + wanted, load.signature + signature}
                : ConstraintLoad{load.wanted - wanted, load.signature - signature};
      contention_changed_ |= load.overfull();
    }
  }

  /// The constraint's number in the reduced problem. It shares the number of a recent constraint with the same
  /// signature. Missing an older match costs only time.
  std::uint32_t number_of(std::uint32_t constraint) {
    std::uint32_t& number = numbers_[constraint];
    if (number < representatives_.size() && loads_[representatives_[number]].signature == loads_[constraint].signature)
      return number;
    std::uint32_t& recent = recent_[loads_[constraint].signature % recent_.size()];
    if (recent >= representatives_.size() ||
        loads_[representatives_[recent]].signature != loads_[constraint].signature) {
      recent = static_cast<std::uint32_t>(representatives_.size());
      representatives_.push_back(constraint);
    }
    return number = recent;
  }

  /// Solves the problem that is reduced to the overfull constraints, and reports every variable's share.
  void solve_contended() {
    numbers_.resize(constraint_count_);
    representatives_.clear();
    std::vector<std::uint32_t> users;  // by number: one more than the last variable that has listed it
    uses_.resize(variables_.size());
    std::vector<Demand> demands;
    for (const auto& entry : variables_) {
      const auto user = static_cast<std::uint32_t>(demands.size() + 1);
      std::vector<Use>& uses = uses_[demands.size()];
      uses.clear();
      for (const Use& use : entry.second.demand.uses) {
        if (!loads_[use.constraint].overfull()) continue;
        const std::uint32_t number = number_of(use.constraint);
        if (number == users.size()) users.push_back(0);
        if (std::exchange(users[number], user) != user) uses.push_back({number, use.amount});
      }
      demands.push_back({uses, entry.second.demand.cap});
    }
    const std::vector<Share> shares = ProgressiveFilling(demands, representatives_.size()).run();
    changes_.clear();
    for (const auto& entry : variables_) {
      Share share = shares[changes_.size()];
      if (share.limit) share.limit = representatives_[*share.limit];
      changes_.push_back({entry.first, share});
    }
  }

  std::size_t constraint_count_;
  std::vector<ConstraintLoad> loads_;  // by constraint; empty until two variables meet
  bool contention_changed_ = false;
  std::map<std::uint32_t, Variable> variables_;
  std::vector<Change> changes_;

  std::vector<std::uint32_t> representatives_;  // by number: the constraint that represents the rest
  std::vector<std::uint32_t> numbers_;          // by constraint; stale unless the representative has the same signature
  std::array<std::uint32_t, 1024> recent_{};    // by signature, modulo the size: the number given last
  std::vector<std::vector<Use>> uses_;          // for each variable, its uses in the reduced problem
};

}  // namespace

std::unique_ptr<RateSolver> make_batch_solver(std::size_t constraints) {
  return std::make_unique<BatchSolver>(constraints);
}

}  // namespace podsim
