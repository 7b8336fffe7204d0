// Fits a system's keys to measurements. The unknowns are the keys' logarithms, and a residual is
// log(simulated / measured). docs/calibration.md has the method.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/progress.h"
#include "settings/keys.h"
#include "studies/calibration/measurements.h"

namespace podsim {

/// From here on a time is nearly all bandwidth.
inline constexpr Bytes large_size{512U << 20};

/// Every fourth point of a series is kept from the fit, to test it.
constexpr bool is_held_out(std::size_t point) { return point % 4 == 3; }

/// Whether it is one time, rate or number of a system.
bool can_fit(const Key& key);

/// The library's costs that the system sets, and the links' efficiencies.
std::vector<const Key*> usual_keys_to_fit(std::span<const Series> all);

/// The fitted values, to four digits, of those keys that change some point's time. The series share one system.
Settings fit_keys(std::span<const Series> all, std::span<const Key* const> wanted, int threads,
                  const Progress& progress);

}  // namespace podsim
