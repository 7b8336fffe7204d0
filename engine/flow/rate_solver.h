// Max-min fair rates of variables that come and go. In the flow engine a variable is a stream, and a constraint is a
// link or a node's send rate.
//
// Variable i has a rate r_i <= cap_i, and each constraint c holds sum_i amount_ic r_i <= 1. All rates rise together,
// and each stops at its cap or when one of its constraints saturates.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace podsim {

/// How much of one constraint a variable takes for each unit of its rate.
struct Use {
  std::uint32_t constraint;
  double amount;
};

/// What a variable asks for.
struct Demand {
  std::span<const Use> uses;  // each constraint at most once; must stay valid until the variable is removed
  double cap = 0;             // its highest rate
};

/// What a variable is given.
struct Share {
  double rate = 0;
  std::optional<std::uint32_t> limit;  // the saturated constraint that limits it; empty if it runs at its cap
};

/// Keeps a set of variables, and finds their rates after each group of changes.
class RateSolver {
 public:
  /// The new share of one variable.
  struct Change {
    std::uint32_t variable;
    Share share;
    std::optional<std::uint32_t> clock;  // a small number that it shares with all that keep its rate; empty for none
  };

  /// The new rate of all the variables on one clock.
  struct ClockRate {
    std::uint32_t clock;
    double rate;
  };

  RateSolver() = default;
  RateSolver(const RateSolver&) = delete;
  RateSolver& operator=(const RateSolver&) = delete;
  virtual ~RateSolver() = default;

  /// The caller numbers the variables. The numbers should be small, and may be used again after `remove`.
  virtual void add(std::uint32_t variable, Demand demand) = 0;
  virtual void remove(std::uint32_t variable) = 0;

  /// Returns the shares that have changed since the last call, and perhaps others. They are valid until the next call.
  /// It may leave out a variable that stays on its clock. A solver gives clocks to all its variables, or to none.
  virtual std::span<const Change> solve() = 0;

  /// Returns the clocks whose rates the last `solve` has changed.
  virtual std::span<const ClockRate> clock_rates() const { return {}; }

  /// Returns the steps of its inner loops so far, if it counts them. Tests guard its growth by this.
  virtual std::uint64_t work() const { return 0; }
};

/// A solver for constraints numbered below `constraints`. It solves from scratch whenever a contended constraint
/// changes, and keeps no list of each constraint's users. It suits a few variables that use many constraints.
std::unique_ptr<RateSolver> make_batch_solver(std::size_t constraints);

/// A solver that revisits only the bottlenecks that a change affects, and gives each a clock. It suits many variables
/// that use few constraints.
std::unique_ptr<RateSolver> make_incremental_solver(std::size_t constraints);

}  // namespace podsim
