#include "studies/calibration/least_squares.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace podsim {
namespace {

using Vector = LeastSquares::Vector;
using Matrix = std::vector<Vector>;

constexpr int most_trials = 60;
constexpr double longest_step = 1;
constexpr double least_gain = 1e-6;

double dot(const Vector& first, const Vector& second) {
  return std::inner_product(first.begin(), first.end(), second.begin(), 0.0);
}

double cost_of(const LeastSquares& problem, const Vector& at, const Vector& residuals) {
  double cost = 0;
  for (std::size_t row = 0; row < residuals.size(); ++row) {
    cost += problem.weights[row] * (std::hypot(residuals[row], problem.knee) - problem.knee);
  }
  for (std::size_t index = 0; index < at.size(); ++index) {
    cost += problem.prior / 2 * std::pow(at[index] - problem.unknowns[index].start, 2);
  }
  return cost;
}

/// The residuals and their Jacobian at one point.
struct Linearisation {
  Vector at;
  Vector residuals;
  Matrix jacobian;

  Vector residuals_after(const Vector& step) const {
    Vector after = residuals;
    for (std::size_t index = 0; index < step.size(); ++index) {
      for (std::size_t row = 0; row < after.size(); ++row) after[row] += jacobian[index][row] * step[index];
    }
    return after;
  }
};

/// Minimises step' curvature step / 2 + gradient' step, one unknown at a time, which keeps each exactly within its
/// bounds.
void coordinate_descent(const LeastSquares& problem, const Vector& at, const Matrix& curvature, const Vector& gradient,
                        Vector& step) {
  double moved = 1;
  for (int sweep = 0; sweep < 2000 && moved > 1e-8; ++sweep) {
    moved = 0;
    for (std::size_t index = 0; index < step.size(); ++index) {
      const Unknown& unknown = problem.unknowns[index];
      const double best = step[index] - (gradient[index] + dot(curvature[index], step)) / curvature[index][index];
      const double allowed = std::clamp(std::clamp(best, -longest_step, longest_step), unknown.least - at[index],
                                        unknown.most - at[index]);
      moved = std::max(moved, std::abs(allowed - step[index]));
      step[index] = allowed;
    }
  }
}

/// Returns the best damped step for the linearised residuals, by iteratively reweighted least squares. Reweighting here
/// is far cheaper than computing a new Jacobian.
Vector best_step(const LeastSquares& problem, const Linearisation& linear, double damping) {
  const std::size_t count = linear.at.size();
  Vector step(count);
  Vector gradient(count);
  Matrix curvature(count, Vector(count));
  for (int round = 0; round < 10; ++round) {
    const Vector after = linear.residuals_after(step);
    for (std::size_t index = 0; index < count; ++index) {
      Vector weighted = linear.jacobian[index];
      for (std::size_t row = 0; row < after.size(); ++row) {
        weighted[row] *= problem.weights[row] / std::hypot(after[row], problem.knee);
      }
      for (std::size_t other = 0; other < count; ++other) {
        curvature[index][other] = dot(weighted, linear.jacobian[other]);
      }
      curvature[index][index] += problem.prior + damping;
      gradient[index] =
          dot(weighted, linear.residuals) + problem.prior * (linear.at[index] - problem.unknowns[index].start);
    }
    coordinate_descent(problem, linear.at, curvature, gradient, step);
  }
  return step;
}

}  // namespace

std::vector<double> minimise(const LeastSquares& problem, const Progress& progress) {
  Linearisation linear;
  for (const Unknown& unknown : problem.unknowns) linear.at.push_back(unknown.start);
  linear.residuals = problem.residuals(linear.at);
  linear.jacobian = problem.jacobian(linear.at);
  double cost = cost_of(problem, linear.at, linear.residuals);
  double damping = 0.05;
  for (int trial = 0; trial < most_trials; ++trial) {
    if (progress) progress(static_cast<double>(trial) / most_trials);
    const Vector step = best_step(problem, linear, damping);
    Vector next = linear.at;
    for (std::size_t index = 0; index < next.size(); ++index) next[index] += step[index];
    if (cost - cost_of(problem, next, linear.residuals_after(step)) < least_gain) break;

    Vector residuals = problem.residuals(next);
    const double next_cost = cost_of(problem, next, residuals);
    if (next_cost < cost) {
      cost = next_cost;
      linear = {next, std::move(residuals), problem.jacobian(next)};
      damping /= 3;
    } else {
      damping = std::max(5 * damping, 0.01);
    }
  }
  return linear.at;
}

}  // namespace podsim
