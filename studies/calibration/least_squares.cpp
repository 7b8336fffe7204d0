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
    const Unknown& unknown = problem.unknowns[index];
    cost += unknown.prior / 2 * std::pow(at[index] - unknown.centre, 2);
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

/// Returns a column of the Jacobian, with each row weighted as the robust loss weighs it at these residuals.
Vector reweighted(const LeastSquares& problem, Vector column, const Vector& residuals) {
  for (std::size_t row = 0; row < column.size(); ++row) {
    column[row] *= problem.weights[row] / std::hypot(residuals[row], problem.knee);
  }
  return column;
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
      const Unknown& unknown = problem.unknowns[index];
      const Vector weighted = reweighted(problem, linear.jacobian[index], after);
      for (std::size_t other = 0; other < count; ++other) {
        curvature[index][other] = dot(weighted, linear.jacobian[other]);
      }
      curvature[index][index] += unknown.prior + damping;
      gradient[index] = dot(weighted, linear.residuals) + unknown.prior * (linear.at[index] - unknown.centre);
    }
    coordinate_descent(problem, linear.at, curvature, gradient, step);
  }
  return step;
}

/// Runs a pivoted Cholesky factorisation of the residuals' curvature, in units of the priors' curvature. Each pivot is
/// the unknown with the most curvature that earlier pivots do not explain, and is determined if that exceeds 1.
std::vector<bool> determined_unknowns(const LeastSquares& problem, const Linearisation& linear) {
  const std::size_t count = linear.at.size();
  Matrix curvature(count, Vector(count));
  for (std::size_t index = 0; index < count; ++index) {
    const Vector weighted = reweighted(problem, linear.jacobian[index], linear.residuals);
    for (std::size_t other = 0; other < count; ++other) {
      curvature[index][other] = dot(weighted, linear.jacobian[other]) /
                                std::sqrt(problem.unknowns[index].prior * problem.unknowns[other].prior);
    }
  }
  std::vector<bool> is_determined(count);
  for (std::size_t round = 0; round < count; ++round) {
    std::size_t pivot = 0;
    for (std::size_t index = 1; index < count; ++index) {
      if (curvature[index][index] > curvature[pivot][pivot]) pivot = index;
    }
    const Vector row = curvature[pivot];
    if (row[pivot] <= 1) break;
    is_determined[pivot] = true;
    for (std::size_t index = 0; index < count; ++index) {
      for (std::size_t other = 0; other < count; ++other)
        curvature[index][other] -= row[index] * row[other] / row[pivot];
    }
  }
  return is_determined;
}

}  // namespace

Minimum minimise(const LeastSquares& problem, const Progress& progress) {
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
  return {cost, linear.at, determined_unknowns(problem, linear)};
}

}  // namespace podsim
