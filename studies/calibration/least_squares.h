// Levenberg-Marquardt with bounds, a robust loss and a prior. It minimises
//
//   sum_i weight_i (sqrt(r_i(x)^2 + knee^2) - knee)  +  sum_j prior_j / 2 (x_j - centre_j)^2,
//
// in which a residual counts as its square well below the knee, and as its magnitude well above. The minimum is local.
#pragma once

#include <functional>
#include <vector>

#include "core/progress.h"

namespace podsim {

/// One variable x_j of the fit.
struct Unknown {
  double start = 0;
  double centre = 0;  // the value towards which the prior pulls
  double prior = 0;   // the strength of that pull, above zero
  double least = 0;
  double most = 0;
};

/// A problem to minimise, in the terms of the formula above.
struct LeastSquares {
  using Vector = std::vector<double>;

  std::vector<Unknown> unknowns;
  Vector weights;   // by residual
  double knee = 1;  // the size of residual at which the loss turns from quadratic to linear

  /// Returns the residuals r(x).
  std::function<Vector(const Vector&)> residuals;

  /// Returns the Jacobian at x, indexed by unknown and then by residual. It is called only with the x that `residuals`
  /// was last called with.
  std::function<std::vector<Vector>(const Vector&)> jacobian;
};

/// The best point found.
struct Minimum {
  double cost = 0;
  std::vector<double> at;  // by unknown

  /// Whether the residuals there say more about the unknown than its prior does. Of several unknowns that the residuals
  /// cannot tell apart, only the one with the weakest prior for its effect counts as determined.
  std::vector<bool> is_determined;
};

Minimum minimise(const LeastSquares& problem, const Progress& progress);

}  // namespace podsim
