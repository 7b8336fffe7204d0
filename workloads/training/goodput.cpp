#include "workloads/training/goodput.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include <boost/math/special_functions/lambert_w.hpp>

#include "core/error.h"

namespace podsim::training {

std::optional<Reliability> read_reliability(const Point& point) {
  const auto or_else = [&](std::string_view key, double assumed_s) {
    if (point.has(key) && !point.has("chip_mtbf"))
      throw InputError("{}: matters only if chips fail; give --chip-mtbf too, such as 50000h", point.origin(key));
    return point.has(key) ? point.duration_s(key) : assumed_s;
  };
  const double checkpoint_s = or_else("checkpoint_time", 60);
  const double restart_s = or_else("restart_time", 600);
  if (!point.has("chip_mtbf")) return std::nullopt;
  return Reliability{point.duration_s("chip_mtbf"), checkpoint_s, restart_s};
}

Goodput best_goodput(const Reliability& reliability, double ranks, double step_s) {
  const double mtbf_s = reliability.chip_mtbf_s / ranks;
  const double checkpoint = reliability.checkpoint_s / mtbf_s;
  // With x = t / M, the goodput is greatest where 1 - x = e^(-x - C/M).
  const double best = 1 + boost::math::lambert_w0(-std::exp(-checkpoint) / std::numbers::e);
  const double interval = std::max(best, step_s / mtbf_s);
  return {interval * std::exp(-reliability.restart_s / mtbf_s) / std::expm1(interval + checkpoint), interval * mtbf_s};
}

}  // namespace podsim::training
