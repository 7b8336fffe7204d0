// Levenberg-Marquardt with bounds, a robust loss and a prior. It minimises
//
//   sum_i weight_i (sqrt(r_i(x)^2 + knee^2) - knee)  +  prior / 2 sum_j (x_j - start_j)^2,
//
// in which a residual counts as its square well below the knee, and as its magnitude well above. The minimum is local.
#pragma once

#include <functional>
#include <vector>

#include "core/progress.h"

namespace podsim {

struct Unknown {
  double start = 0;
  double least = 0;
  double most = 0;
};

struct LeastSquares {
  using Vector = std::vector<double>;

  std::vector<Unknown> unknowns;
  Vector weights;  // by residual
  double knee = 1;
  double prior = 0;
  std::function<Vector(const Vector&)> residuals;

  /// By unknown, then by residual. Only asked for where `residuals` was last called.
  std::function<std::vector<Vector>(const Vector&)> slopes;
};

std::vector<double> minimise(const LeastSquares& problem, const Progress& progress);

}  // namespace podsim
