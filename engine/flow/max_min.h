// Max-min fair rates, by progressive filling.
//
// Variable i has a rate r_i <= cap_i, and each constraint c holds sum_i amount_ic r_i <= 1. All rates rise together,
// and each stops at its cap or when one of its constraints fills. The cost is the uses of all variables, times the
// number of distinct levels at which constraints fill.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace podsim {

struct Use {
  std::uint32_t constraint;
  double amount;
};

struct Demand {
  std::span<const Use> uses;  // each constraint at most once
  double cap;
};

struct Share {
  double rate = 0;
  std::optional<std::uint32_t> limit;  // the full constraint that holds it below its cap
};

class MaxMin {
 public:
  explicit MaxMin(std::size_t constraints) : constraints_(constraints) {}

  std::vector<Share> solve(std::span<const Demand> demands);

 private:
  struct Constraint {
    double left = 1;
    double rising = 0;  // the amounts of the variables that still rise
  };

  double level_of(std::uint32_t constraint) const;
  double lowest_level(std::span<const Demand> demands, const std::vector<std::size_t>& rising);

  std::vector<Constraint> constraints_;
};

}  // namespace podsim
