#include "collectives/torus_shares.h"

#include <algorithm>
#include <limits>
#include <numeric>

namespace podsim {
namespace {

/// One channel's reduce-scatter or all-gather along one axis.
struct Step {
  int axis;
  double work;  // its time for the whole buffer, with the axis to itself
};

using Steps = std::vector<Step>;

Steps steps_of(const Lattice& torus, const std::vector<double>& axis_rates, std::size_t channel) {
  Steps steps;
  double left = 1;
  for (const int axis : axis_order(torus, channel)) {
    const double rate = (axis < std::ssize(axis_rates) ? axis_rates[axis] : 1) * (torus.wraps(axis) ? 2 : 1);
    steps.push_back({axis, left * (1 - 1.0 / torus.side(axis)) / rate});
    left /= torus.side(axis);
  }
  const Steps gather(steps.rbegin(), steps.rend());
  steps.insert(steps.end(), gather.begin(), gather.end());
  return steps;
}

/// When the last channel ends, if the channels that are on one axis at a time share it equally.
double finish_time(const std::vector<Steps>& channels, const std::vector<double>& shares) {
  struct Cursor {
    const Steps* steps;
    double share;
    std::size_t index;
    double left;

    int axis() const { return (*steps)[index].axis; }
  };
  std::vector<Cursor> running;
  running.reserve(channels.size());
  for (std::size_t channel = 0; channel < channels.size(); ++channel) {
    running.push_back({&channels[channel], shares[channel], 0, shares[channel] * channels[channel][0].work});
  }
  double now = 0;
  while (!running.empty()) {
    std::array<int, max_axes> users{};
    for (const Cursor& cursor : running) ++users.at(cursor.axis());
    double step = std::numeric_limits<double>::infinity();
    for (const Cursor& cursor : running) step = std::min(step, cursor.left * users.at(cursor.axis()));
    now += step;
    for (Cursor& cursor : running) {
      if (cursor.left * users.at(cursor.axis()) > step) {
        cursor.left -= step / users.at(cursor.axis());
      } else if (++cursor.index < cursor.steps->size()) {
        cursor.left = cursor.share * (*cursor.steps)[cursor.index].work;
      }
    }
    std::erase_if(running, [](const Cursor& cursor) { return cursor.index == cursor.steps->size(); });
  }
  return now;
}

/// Tries every way to raise some channels' shares by the fraction `amount`, at the cost of the others, and keeps the
/// best. Returns whether that beats `shares`.
bool improve(const std::vector<Steps>& channels, double amount, std::vector<double>& shares) {
  const std::vector<double> start = shares;
  double best = finish_time(channels, start) * (1 - 1e-9);
  for (unsigned gainers = 1; gainers + 1 < 1U << start.size(); ++gainers) {
    std::vector<double> trial = start;
    for (std::size_t channel = 0; channel < trial.size(); ++channel) {
      if ((gainers >> channel & 1U) != 0) trial[channel] *= 1 + amount;
    }
    const double total = std::accumulate(trial.begin(), trial.end(), 0.0);
    for (double& share : trial) share /= total;
    if (const double time = finish_time(channels, trial); time < best) {
      best = time;
      shares = trial;
    }
  }
  return shares != start;
}

}  // namespace

std::vector<int> axis_order(const Lattice& torus, std::size_t channel) {
  std::vector<int> axes = torus.linked_axes();
  std::ranges::rotate(axes, axes.begin() + static_cast<std::ptrdiff_t>(channel));
  return axes;
}

std::vector<double> channel_shares(const Lattice& torus, const std::vector<double>& axis_rates) {
  std::vector<Steps> channels(torus.linked_axes().size());
  for (std::size_t channel = 0; channel < channels.size(); ++channel) {
    channels[channel] = steps_of(torus, axis_rates, channel);
  }
  std::vector<double> shares(channels.size(), 1 / static_cast<double>(channels.size()));
  for (int halvings = 0; halvings < 10; ++halvings) {
    for (int moves = 0; moves < 20 && improve(channels, 1.0 / (1 << halvings), shares);) ++moves;
  }
  return shares;
}

}  // namespace podsim
