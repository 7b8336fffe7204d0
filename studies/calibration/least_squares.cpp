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

/// The problem as it looks from one place.
struct Tangent {
  Vector at;
  Vector residuals;
  Matrix slopes;

  Vector residuals_after(const Vector& step) const {
    Vector after = residuals;
    for (std::size_t index = 0; index < step.size(); ++index) {
      for (std::size_t row = 0; row < after.size(); ++row) after[row] += slopes[index][row] * step[index];
    }
    return after;
  }
};

/// Minimises step' curvature step / 2 + gradient' step one unknown at a time, which makes the bounds exact.
void descend(const LeastSquares& problem, const Vector& at, const Matrix& curvature, const Vector& gradient,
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

/// The best damped step if the residuals were linear. Reweighting here is far cheaper than finding new slopes.
Vector best_step(const LeastSquares& problem, const Tangent& tangent, double damping) {
  const std::size_t count = tangent.at.size();
  Vector step(count);
  Vector gradient(count);
  Matrix curvature(count, Vector(count));
  for (int round = 0; round < 10; ++round) {
    const Vector after = tangent.residuals_after(step);
    for (std::size_t index = 0; index < count; ++index) {
      Vector weighted = tangent.slopes[index];
      for (std::size_t row = 0; row < after.size(); ++row) {
        weighted[row] *= problem.weights[row] / std::hypot(after[row], problem.knee);
      }
      for (std::size_t other = 0; other < count; ++other) {
        curvature[index][other] = dot(weighted, tangent.slopes[other]);
      }
      curvature[index][index] += problem.prior + damping;
      gradient[index] =
          dot(weighted, tangent.residuals) + problem.prior * (tangent.at[index] - problem.unknowns[index].start);
    }
    descend(problem, tangent.at, curvature, gradient, step);
  }
  return step;
}

}  // namespace

std::vector<double> minimise(const LeastSquares& problem, const Progress& progress) {
  Tangent tangent;
  for (const Unknown& unknown : problem.unknowns) tangent.at.push_back(unknown.start);
  tangent.residuals = problem.residuals(tangent.at);
  tangent.slopes = problem.slopes(tangent.at);
  double cost = cost_of(problem, tangent.at, tangent.residuals);
  double damping = 0.05;
  for (int trial = 0; trial < most_trials; ++trial) {
    if (progress) progress(static_cast<double>(trial) / most_trials);
    const Vector step = best_step(problem, tangent, damping);
    Vector next = tangent.at;
    for (std::size_t index = 0; index < next.size(); ++index) next[index] += step[index];
    if (cost - cost_of(problem, next, tangent.residuals_after(step)) < least_gain) break;

    Vector residuals = problem.residuals(next);
    const double next_cost = cost_of(problem, next, residuals);
    if (next_cost < cost) {
      cost = next_cost;
      tangent = {next, std::move(residuals), problem.slopes(next)};
      damping /= 3;
    } else {
      damping = std::max(5 * damping, 0.01);
    }
  }
  return tangent.at;
}

}  // namespace podsim
