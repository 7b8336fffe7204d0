// The network profile that measurements were taken on. A fitted system can hold only one.
#pragma once

#include <span>

#include "studies/calibration/measurements.h"

namespace podsim {

/// If the series name one network, lays it over those that name none because they stay within a domain, and returns the
/// key `network` with the keys of its profile. Returns nothing if they name no network. If they ran on several, returns
/// nothing too, provided that there are `keys_to_fit` and that none of those profiles sets one; otherwise throws an
/// InputError. The series must come from one system.
Settings share_network(std::span<Series> all, std::span<const std::string_view> keys_to_fit);

}  // namespace podsim
