// Which keys of a system a fit may move, and how firmly each is held to the value that the system gives it.
#pragma once

#include <span>
#include <vector>

#include "settings/key.h"
#include "studies/calibration/measurements.h"

namespace podsim {

/// The spread of a key that is hardly known beforehand.
inline constexpr double loose_spread = 2;

/// A key to fit, and how far its logarithm is expected to be from that of the system's value.
struct Prior {
  const Key* key = nullptr;
  double spread = loose_spread;
};

/// Whether the key is a single time, rate or number of a system.
bool can_fit(const Key& key);

/// Returns the value of a key that can be fitted, in seconds, bytes per second or no unit. Empty text is zero.
double fittable_value(const Key& key, std::string_view text);

/// Returns the keys that are fitted by default: the library's costs that the system sets, and the links' efficiencies.
/// The series must share one system.
std::vector<Prior> usual_priors(std::span<const Series> all);

}  // namespace podsim
