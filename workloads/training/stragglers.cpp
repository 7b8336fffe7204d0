#include "workloads/training/stragglers.h"

#include <cmath>
#include <numbers>

namespace podsim::training {

double expected_normal_maximum(std::uint32_t count) {
  if (count == 1) return 0;
  // The mean is the integral of x times the maximum's density, n f(x) F(x)^(n - 1). That is smooth and vanishes at both
  // ends, so a plain sum converges quickly.
  constexpr double step = 0.125;
  constexpr int steps_each_way = 72;
  double sum = 0;
  for (int index = -steps_each_way; index <= steps_each_way; ++index) {
    const double x = index * step;
    sum += x * std::exp(-x * x / 2) * std::pow(std::erfc(-x / std::numbers::sqrt2) / 2, count - 1);
  }
  return sum * step * count / std::sqrt(2 * std::numbers::pi);
}

}  // namespace podsim::training
