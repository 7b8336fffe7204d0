// Max-min fair rates of variables that come and go.
//
// Variable i has a rate r_i <= cap_i, and each constraint c holds sum_i amount_ic r_i <= 1. All rates rise together,
// and each stops at its cap or when one of its constraints fills.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace podsim {

struct Use {
  std::uint32_t constraint;
  double amount;
};

struct Demand {
  std::span<const Use> uses;  // each constraint at most once; they must last until the variable is removed
  double cap = 0;
};

struct Share {
  double rate = 0;
  std::optional<std::uint32_t> limit;  // the full constraint that holds it
};

class RateSolver {
 public:
  struct Change {
    std::uint32_t variable;
    Share share;
  };

  RateSolver() = default;
  RateSolver(const RateSolver&) = delete;
  RateSolver& operator=(const RateSolver&) = delete;
  virtual ~RateSolver() = default;

  /// Variables are small numbers, and may be used again once removed.
  virtual void add(std::uint32_t variable, Demand demand) = 0;
  virtual void remove(std::uint32_t variable) = 0;

  /// At least the shares that have changed since the last call.
  virtual std::span<const Change> solve() = 0;
};

/// Solves everything afresh whenever contested constraints change, and keeps nothing for each use. It suits a few large
/// variables.
std::unique_ptr<RateSolver> make_batch_solver(std::size_t constraints);

/// Revisits only what a change reaches. It suits many small variables.
std::unique_ptr<RateSolver> make_incremental_solver(std::size_t constraints);

}  // namespace podsim
