// Fits a system's keys to measurements. The unknowns are the keys' logarithms, and a residual is
// log(simulated / measured). docs/calibration.md has the method.
#pragma once

#include <span>

#include "core/progress.h"
#include "studies/calibration/measurements.h"
#include "studies/calibration/priors.h"

namespace podsim {

/// From this size on, a collective's time is nearly all bandwidth.
inline constexpr Bytes large_size{512U << 20};

/// Whether a series' point of that index is kept from the fit, to test it. Every fourth point is.
constexpr bool is_held_out(std::size_t point) { return point % 4 == 3; }

/// Returns a callback for one part of the work, which reports from `first` to `last` of the whole.
inline Progress part_of(const Progress& whole, double first, double last) {
  if (!whole) return {};
  return [=](double share) { whole(first + share * (last - first)); };
}

/// Returns the fitted values, to four digits, of those keys that change some point's time. The series must agree on the
/// keys' values.
Settings fit_keys(std::span<const Series> all, std::span<const Prior> priors, int threads, const Progress& progress);

/// Does the same, but returns only the keys that the measurements determine. Their values are fitted with the other
/// keys as the system has them.
Settings fit_determined_keys(std::span<const Series> all, std::span<const Prior> priors, int threads,
                             const Progress& progress);

}  // namespace podsim
