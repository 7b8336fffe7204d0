// Fits a system's keys to measurements. The unknowns are the keys' logarithms, and a residual is
// log(simulated / measured). docs/calibration.md has the method.
#pragma once

#include <span>
#include <vector>

#include "core/progress.h"
#include "settings/key.h"
#include "studies/calibration/measurements.h"

namespace podsim {

/// From this size on, a collective's time is nearly all bandwidth.
inline constexpr Bytes large_size{512U << 20};

/// Whether a series' point of that index is kept from the fit, to test it. Every fourth point is.
constexpr bool is_held_out(std::size_t point) { return point % 4 == 3; }

/// Whether the key is a single time, rate or number of a system.
bool can_fit(const Key& key);

/// Returns the keys that are fitted by default: the library's costs that the system sets, and the links' efficiencies.
std::vector<const Key*> usual_keys_to_fit(std::span<const Series> all);

/// Returns the fitted values, to four digits, of those `wanted` keys that change some point's time. The series must
/// share one system.
Settings fit_keys(std::span<const Series> all, std::span<const Key* const> wanted, int threads,
                  const Progress& progress);

}  // namespace podsim
